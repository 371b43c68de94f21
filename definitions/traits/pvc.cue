pvc: {
	type:        "trait"
	description: "Creates a PersistentVolumeClaim, and mounts it in the workload's first container. Use storage."
	labels:      _deprecated
	attributes: {
		appliesToWorkloads: ["deployments.apps"]
		podDisruptive: true
	}
}

template: {
	let v = parameter
	let mounts = parameter.volumesToMount
	let place = [if parameter.volumeMode == "Block" {"devicePath"}, "mountPath"][0]

	patch: spec: template: spec: {
		// +patchKey=name
		volumes: [
			for i, m in mounts
			if len([for j, earlier in mounts if j < i if earlier.name == m.name {j}]) == 0 {
				name: m.name
				persistentVolumeClaim: claimName: parameter.claimName
			},
		]
		containers: [{
			if place == "mountPath" {
				// +patchKey=mountPath
				volumeMounts: [for m in mounts if m.mountPath != _|_ {name: m.name, mountPath: m.mountPath}]
			}
			if place == "devicePath" {
				// +patchKey=devicePath
				volumeDevices: [for m in mounts if m.devicePath != _|_ {name: m.name, devicePath: m.devicePath}]
			}
		}, ...]
	}

	outputs: claim: {
		apiVersion: "v1"
		kind:       "PersistentVolumeClaim"
		metadata: name: parameter.claimName
		spec: _claim
	}

	errs: [for i, m in mounts if m[place] == _|_ {"volumesToMount[\(i)]: needs a \(place) when volumeMode is \(parameter.volumeMode)"}]

	parameter: {
		// +usage=The claim's name
		claimName: string
		// +usage=Filesystem, or Block for a raw device
		volumeMode: *"Filesystem" | string
		// +usage=How nodes may share the volume; by default ReadWriteOnce
		accessModes: [...string]
		// +usage=The StorageClass; by default the cluster's
		storageClassName?: string
		// +usage=The volume's size
		resources: {
			// +usage=The least size
			requests: _size
			// +usage=The greatest size
			limits?: _size
		}
		_claimSourceParameters

		// +usage=Where the container sees the volume
		volumesToMount: [...{
			// +usage=Its name in the pod
			name: string
			// +usage=Where to mount it, if volumeMode is Filesystem
			mountPath?: string
			// +usage=The device's path, if volumeMode is Block
			devicePath?: string
		}]
	}
}

_accessModes: [for mode in v.accessModes {mode}, if len(v.accessModes) == 0 {"ReadWriteOnce"}]

_size: {
	// +usage=A number with a unit, such as 10Gi
	storage: =~"^[0-9]+(\\.[0-9]+)?([EPTGM]i?|Ki|k)$"
}
