"pure-ingress": {
	type:        "trait"
	description: "Routes HTTP traffic to a Service that has the component's name, through an Ingress. Use gateway with existingServiceName."
	labels: {_deprecated, _hiddenInUIs}
	attributes: {
		appliesToWorkloads: ["*"]
		status: customStatus: _ingressMessage
	}
}

template: {
	outputs: ingress: _routeIngress

	errs: _routeProblems

	parameter: _routeParameters
}
