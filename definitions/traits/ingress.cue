import "list"

ingress: {
	type:        "trait"
	description: "Routes HTTP traffic to the workload, through a Service and an Ingress of the default class. Use gateway."
	labels:      _deprecated
	attributes: status: _routeStatus
}

template: {
	outputs: service: _routeService
	outputs: ingress: _routeIngress

	errs: _routeProblems

	parameter: _routeParameters
}
