volumes: {
	type:        "trait"
	description: "Adds volumes to the workload's pods, and mounts none of them. Use storage."
	labels:      _deprecated
	attributes: {
		appliesToWorkloads: ["deployments.apps"]
		podDisruptive: true
	}
}

template: {
	patch: spec: template: spec: {
		// +patchKey=name
		volumes: [if parameter.volumes != _|_ for v in parameter.volumes for kind in [v.type] {
			_volume
		}]
	}

	parameter: {
		// +usage=The volumes
		volumes?: [..._flatVolume]
	}
}

_mountPathParameter: {}
