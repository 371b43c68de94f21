storage: {
	type:        "trait"
	description: "Mounts volumes in the workload's first container, and creates the claims, ConfigMaps and Secrets behind them."
	attributes:  _podTraitAttributes
}

template: {
	let entries = [
		for kind, prefix in {pvc: "pvc", configMap: "configmap", secret: "secret", emptyDir: "emptydir", hostPath: "hostpath"}
		if parameter[kind] != _|_
		for v in parameter[kind] {
			type:   kind
			id:     "\(prefix)-\(v.name)"
			device: kind == "pvc" && (*v.volumeMode | "") == "Block"
			given:  v
		},
	]
	let mounted = [for e in entries if e.given.mountPath != _|_ || e.type != "configMap" && e.type != "secret" {e}]

	patch: spec: template: spec: {
		// +patchKey=name
		volumes: [
			for i, e in mounted
			if len([for j, earlier in mounted if j < i if earlier.id == e.id {j}]) == 0
			let v = e.given {
				name: e.id
				if e.type == "pvc" {persistentVolumeClaim: claimName: v.name}
				if e.type == "configMap" {
					configMap: {
						name: v.name
						_files
					}
				}
				if e.type == "secret" {
					secret: {
						secretName: v.name
						_files
					}
				}
				if e.type == "emptyDir" {emptyDir: medium: v.medium}
				if e.type == "hostPath" {hostPath: {path: v.path, type: v.type}}
			},
		]
		containers: [{
			// +patchKey=mountPath
			volumeMounts: [for e in mounted if !e.device {
				name:      e.id
				mountPath: e.given.mountPath
				if e.type != "hostPath" if e.given.subPath != _|_ {subPath: e.given.subPath}
			}]
			// +patchKey=devicePath
			volumeDevices: [for e in mounted if e.device {name: e.id, devicePath: e.given.mountPath}]
			// +patchKey=name
			// +patchStrategy=retainKeys
			env: [
				for kind in ["configMap", "secret"] if parameter[kind] != _|_
				for variables in [
					[for v in parameter[kind] if v.mountToEnv != _|_ {source: v.name, variable: v.mountToEnv}],
					[for v in parameter[kind] if v.mountToEnvs != _|_ for m in v.mountToEnvs {source: v.name, variable: m}],
				]
				for e in variables {
					name: e.variable.envName
					valueFrom: "\(kind)KeyRef": {name: e.source, key: e.variable["\(kind)Key"]}
				},
			]
		}, ...]
	}

	outputs: {
		for e in entries if e.type != "emptyDir" && e.type != "hostPath" if !e.given.mountOnly
		let v = e.given {
			(e.id): {
				apiVersion: "v1"
				metadata: name: v.name
				if e.type == "pvc" {
					kind: "PersistentVolumeClaim"
					spec: _claim
				}
				if e.type == "configMap" {kind: "ConfigMap"}
				if e.type == "secret" {
					kind: "Secret"
					if v.stringData != _|_ {stringData: v.stringData}
				}
				if e.type != "pvc" if v.data != _|_ {data: v.data}
			}
		}
	}

	parameter: {
		// +usage=PersistentVolumeClaims
		pvc?: [...{
			_objectParameters

			// +usage=Where to mount it, or the device's path if volumeMode is Block
			mountPath: string
			// +usage=Filesystem, or Block for a raw device
			volumeMode: *"Filesystem" | string
			// +usage=How nodes may share the volume
			accessModes: *["ReadWriteOnce"] | [...string]
			// +usage=The StorageClass; by default the cluster's
			storageClassName?: string
			// +usage=The volume's size; by default 8Gi
			resources?: {
				// +usage=The least size
				requests: _size
				// +usage=The greatest size
				limits?: _size
			}
			_claimSourceParameters
		}]
		// +usage=ConfigMaps, as files or as environment variables
		configMap?: [...{
			_dataParameters

			// +usage=Where to mount it, if at all
			mountPath?: string
			// +usage=The entries
			data?: {...}
			// +usage=An entry to offer as an environment variable
			mountToEnv?: _configMapVariable
			// +usage=Several such entries
			mountToEnvs?: [..._configMapVariable]
		}]
		// +usage=Secrets, as files or as environment variables
		secret?: [...{
			_dataParameters

			// +usage=Where to mount it. May be left out if only variables are wanted
			mountPath: string
			// +usage=The entries, in base64
			data?: {...}
			// +usage=The entries, as plain text
			stringData?: {...}
			// +usage=An entry to offer as an environment variable
			mountToEnv?: _secretVariable
			// +usage=Several such entries
			mountToEnvs?: [..._secretVariable]
		}]
		// +usage=Scratch space that lasts as long as the pod
		emptyDir?: [...{
			_mountPoint
			_subPathParameter
			_mediumParameter
		}]
		// +usage=Paths on the node
		hostPath?: [...{
			_mountPoint

			// +usage=The path on the node
			path: string
			// +usage=What must be at that path, or be created there
			type: *"Directory" | "DirectoryOrCreate" | "FileOrCreate" | "File" | "Socket" | "CharDevice" | "BlockDevice"
		}]
	}
}

_objectParameters: {
	// +usage=The object's name. Entries with the same name mount one volume in several places
	name: string
	// +usage=Whether the object exists already, and is not to be created
	mountOnly: *false | bool
	_subPathParameter
}

_dataParameters: {
	_objectParameters
	_fileParameters

	// +usage=Makes no difference: Kubernetes mounts such a volume read-only anyway
	readOnly: *false | bool
}

_configMapVariable: {
	_variableName

	// +usage=The entry's key
	configMapKey: string
}

_secretVariable: {
	_variableName

	// +usage=The entry's key
	secretKey: string
}

_variableName: {
	// +usage=The variable's name
	envName: string
}
