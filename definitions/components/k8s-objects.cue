"k8s-objects": {
	type:        "component"
	description: "Kubernetes manifests, delivered as written. The first one is the workload that traits patch."
	attributes: {
		workload: type: "autodetects.core.oam.dev"
		status: {
			healthPolicy: {
				isHealth: _workloadsReady
			}
			customStatus: {
				message: _workloadsMessage
			}
		}
	}
}

template: {
	_manifestOutputs

	errs: [if len(parameter.objects) == 0 {"objects: needs at least one manifest"}]

	parameter: {
		// +usage=The manifests, each with its apiVersion and kind
		objects: [...{}]
	}
}
