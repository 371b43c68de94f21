// Volumes come as volumeMounts, by kind, or as the older flat list, which counts only without volumeMounts.

_volumeParameters: {
	// +usage=Volumes to mount, by kind. Entries with the same name mount one volume in several places
	volumeMounts?: {
		// +usage=Existing PersistentVolumeClaims
		pvc?: [...{
			_mountParameters
			claimName: string
		}]
		// +usage=ConfigMaps, with a file for each entry
		configMap?: [...{
			_mountParameters
			cmName: string
			_fileParameters
		}]
		// +usage=Secrets, with a file for each entry
		secret?: [...{
			_mountParameters
			secretName: string
			_fileParameters
		}]
		// +usage=Scratch space that lasts as long as the pod
		emptyDir?: [...{
			_mountParameters
			medium: *"" | "Memory"
		}]
		// +usage=Paths on the node
		hostPath?: [...{
			_mountParameters
			path: string
		}]
	}
	// +usage=Deprecated: use volumeMounts
	volumes?: [...{
		name:      string
		mountPath: string
		// +usage=The kind of volume, which decides what other fields it takes
		type: *"emptyDir" | "pvc" | "configMap" | "secret"
		if type == "pvc" {claimName: string}
		if type == "configMap" {
			cmName: string
			_fileParameters
		}
		if type == "secret" {
			secretName: string
			_fileParameters
		}
		if type == "emptyDir" {medium: *"" | "Memory"}
	}]
}

_mountParameters: {
	name:      string
	mountPath: string
	_moreMountParameters
}

// For a definition to override.
_moreMountParameters: {}

_fileParameters: {
	// +usage=The files' permissions, in decimal: 420 is 0644
	defaultMode: *420 | int
	// +usage=The entries to mount, if not all
	items?: [...{
		key:  string
		path: string
		mode: *511 | int
	}]
}

// The entries of volumeMounts as one list, in a fixed order of kinds.
_mountsByKind: [
	for kind in ["pvc", "configMap", "secret", "emptyDir", "hostPath"]
	if parameter.volumeMounts[kind] != _|_
	for v in parameter.volumeMounts[kind] {{type: kind, volume: v}},
]

_containerMounts: {
	if parameter.volumeMounts != _|_ {
		volumeMounts: [for m in _mountsByKind {
			name:      m.volume.name
			mountPath: m.volume.mountPath
			if m.volume.subPath != _|_ {subPath: m.volume.subPath}
		}]
	}
	if parameter.volumes != _|_ if parameter.volumeMounts == _|_ {
		volumeMounts: [for v in parameter.volumes {name: v.name, mountPath: v.mountPath}]
	}
}

_podVolumes: {
	if parameter.volumeMounts != _|_ {
		let mounts = _mountsByKind
		volumes: [
			for i, m in mounts
			if len([for j, earlier in mounts if j < i if earlier.volume.name == m.volume.name {j}]) == 0
			let v = m.volume
			let kind = m.type {
				_volume
			},
		]
	}
	if parameter.volumes != _|_ if parameter.volumeMounts == _|_ {
		volumes: [for v in parameter.volumes let kind = v.type {
			_volume
		}]
	}
}

// The pod's volume for the parameters v of the given kind.
_volume: {
	name: v.name
	if kind == "pvc" {persistentVolumeClaim: claimName: v.claimName}
	if kind == "configMap" {
		configMap: {
			name: v.cmName
			_files
		}
	}
	if kind == "secret" {
		secret: {
			secretName: v.secretName
			_files
		}
	}
	if kind == "emptyDir" {emptyDir: medium: v.medium}
	if kind == "hostPath" {hostPath: path: v.path}
}

_files: {
	defaultMode: v.defaultMode
	if v.items != _|_ {items: v.items}
}
