// Volumes come as volumeMounts, by kind, or as the older flat list, which counts only without volumeMounts.

_volumeParameters: {
	// +usage=Volumes to mount, by kind. Entries with the same name mount one volume in several places
	volumeMounts?: {
		// +usage=Existing PersistentVolumeClaims
		pvc?: [...{
			_mountParameters
			// +usage=The claim's name
			claimName: string
		}]
		// +usage=ConfigMaps, with a file for each entry
		configMap?: [...{
			_mountParameters
			// +usage=The ConfigMap's name
			cmName: string
			_fileParameters
		}]
		// +usage=Secrets, with a file for each entry
		secret?: [...{
			_mountParameters
			// +usage=The Secret's name
			secretName: string
			_fileParameters
		}]
		// +usage=Scratch space that lasts as long as the pod
		emptyDir?: [...{
			_mountParameters
			_mediumParameter
		}]
		// +usage=Paths on the node
		hostPath?: [...{
			_mountParameters
			// +usage=The path on the node
			path: string
			_moreHostPathParameters
		}]
	}
	// +usage=Deprecated: use volumeMounts
	volumes?: [..._flatVolume]
}

_flatVolume: {
	_mountPoint

	// +usage=The kind of volume. A pvc takes claimName, a configMap cmName and a secret secretName; the last two also take defaultMode and items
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
	if type == "emptyDir" {
		_mediumParameter
	}
}

_mountPoint: {
	// +usage=The volume's name
	name: string
	_mountPathParameter
}

_mountPathParameter: {
	// +usage=Where to mount it
	mountPath: string
}

_subPathParameter: {
	// +usage=A file or folder of the volume to mount, in place of the whole
	subPath?: string
}

_mediumParameter: {
	// +usage=Memory for a RAM disk; by default the node's disk
	medium: *"" | "Memory"
}

_mountParameters: {
	_mountPoint
	_moreMountParameters
}

// For a definition to override.
_moreMountParameters: {}
_moreHostPathParameters: {}

_fileParameters: {
	// +usage=The files' permissions, in decimal: 420 is 0644
	defaultMode: *420 | int
	// +usage=The entries to mount, if not all
	items?: [...{
		// +usage=The entry's key
		key: string
		// +usage=The file's path within the volume
		path: string
		// +usage=The file's permissions, in decimal: 511 is 0777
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
		volumeMounts: _flatMounts
	}
}

_flatMounts: [for v in parameter.volumes {name: v.name, mountPath: v.mountPath}]

_flatVolumes: [for v in parameter.volumes let kind = v.type {
	_volume
}]

// A let in place of the last two loops fails under vela-core's CUE when there is one mount.
_podVolumes: {
	if parameter.volumeMounts != _|_ {
		let mounts = _mountsByKind
		volumes: [
			for i, m in mounts
			if len([for j, earlier in mounts if j < i if earlier.volume.name == m.volume.name {j}]) == 0
			for v in [m.volume]
			for kind in [m.type] {
				_volume
			},
		]
	}
	if parameter.volumes != _|_ if parameter.volumeMounts == _|_ {
		volumes: _flatVolumes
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
