import "list"

"ingress-1-20": {
	type:        "trait"
	description: "Routes HTTP traffic to the workload, through a Service and an Ingress of a given class. Use gateway."
	labels:      _deprecated
	attributes: status: _routeStatus
}

template: {
	outputs: service: _routeService
	outputs: ingress: {
		_routeIngress
		metadata: annotations: "kubernetes.io/ingress.class": parameter.class
	}

	errs: _routeProblems

	parameter: {
		_routeParameters

		// +usage=The class of the ingress controller
		class: *"nginx" | string
	}
}
