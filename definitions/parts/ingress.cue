_ingresses: [if context.outputs != _|_ for output in context.outputs if output.kind == "Ingress" {output}]

_ingressMessage: {
	message: [
		for object in _ingresses
		let addresses = _balancerAddresses {
			let host = *object.spec.rules[0].host | "any"
			"Host: \(host), address: \([for address in addresses {address}, "none yet"][0])"
		},
		"The Ingress does not exist yet",
	][0]
}

// The rest is for the three traits that gateway has replaced.

_routeStatus: {
	healthPolicy: {
		isHealth: (*context.outputs.service.spec.clusterIP | "") != ""
	}
	customStatus: _ingressMessage
}

_routeService: {
	let numbers = [for n in parameter.http {n}]
	apiVersion: "v1"
	kind:       "Service"
	metadata: name: context.name
	spec: {
		selector: _podSelector
		ports: [for i, n in numbers if !list.Contains(list.Take(numbers, i), n) {
			// A single port has no name in KubeVela either, so a handover does not change it.
			if len(numbers) > 1 {name: "port-\(n)"}
			port:       n
			targetPort: n
		}]
	}
}

_routeIngress: {
	apiVersion: "networking.k8s.io/v1"
	kind:       "Ingress"
	metadata: name: context.name
	spec: rules: [{
		host: parameter.domain
		http: paths: [for route, target in parameter.http {
			path:     route
			pathType: "ImplementationSpecific"
			backend: service: {name: context.name, port: number: target}
		}]
	}]
}

_routeProblems: [if len(parameter.http) == 0 {"http: needs at least one path"}]

_routeParameters: {
	// +usage=The host name to answer for
	domain: string
	// +usage=The port for each path, such as "/": 8080
	http: [string]: int
}
