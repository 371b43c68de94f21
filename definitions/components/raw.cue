raw: {
	type:        "component"
	description: "One Kubernetes manifest, given as the properties. It is healthy once applied. Use k8s-objects."
	labels:      _deprecated
	attributes: workload: type: "autodetects.core.oam.dev"
}

template: {
	output: parameter

	parameter: {...}
}
