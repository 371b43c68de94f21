import "list"

gateway: {
	type:        "trait"
	description: "Routes HTTP traffic from outside the cluster to the workload, through an Ingress and a Service."
	attributes: {
		appliesToWorkloads: _scalableWorkloads
		status: {
			healthPolicy: {
				isHealth: len(_ingresses) > 0
			}
			customStatus: _ingressMessage
		}
	}
}

template: {
	let suffix = [if parameter.name != _|_ if parameter.name != "" {"-\(parameter.name)"}, ""][0]
	let ownName = context.name + suffix
	let given = [if parameter.existingServiceName != _|_ if parameter.existingServiceName != "" {parameter.existingServiceName}]
	let backendName = [for name in given {name}, ownName][0]
	let numbers = [for n in parameter.http {n}]
	let beta = _minorVersion < 19

	outputs: {
		if len(given) == 0 {
			"service\(suffix)": {
				apiVersion: "v1"
				kind:       "Service"
				metadata: name: ownName
				spec: {
					selector: _podSelector
					ports: [for i, n in numbers if !list.Contains(list.Take(numbers, i), n) {_plainPort}]
				}
			}
		}
		"ingress\(suffix)": {
			apiVersion: [if beta {"networking.k8s.io/v1beta1"}, "networking.k8s.io/v1"][0]
			kind: "Ingress"
			metadata: {
				name: ownName
				if parameter.labels != _|_ {labels: parameter.labels}
				annotations: {
					if parameter.annotations != _|_ {parameter.annotations}
					if !parameter.classInSpec {"kubernetes.io/ingress.class": parameter.class}
					if parameter.gatewayHost != _|_ {"ingress.controller/host": parameter.gatewayHost}
				}
			}
			spec: {
				if parameter.classInSpec {ingressClassName: parameter.class}
				if parameter.secretName != _|_ {
					tls: [{
						secretName: parameter.secretName
						if parameter.domain != _|_ {hosts: [parameter.domain]}
					}]
				}
				rules: [{
					if parameter.domain != _|_ {host: parameter.domain}
					http: paths: [for route, target in parameter.http {
						path:     route
						pathType: parameter.pathType
						if beta {backend: {serviceName: backendName, servicePort: target}}
						if !beta {backend: service: {name: backendName, port: number: target}}
					}]
				}]
			}
		}
	}

	errs: [if len(numbers) == 0 {"http: needs at least one path"}]

	parameter: {
		// +usage=The port for each path, such as "/": 8080
		http: [string]: int
		// +usage=The host name to answer for; by default any
		domain?: string
		// +usage=How paths are matched
		pathType: *"ImplementationSpecific" | "Prefix" | "Exact"
		// +usage=The Secret with the TLS certificate; without one, traffic is plain HTTP
		secretName?: string
		// +usage=The class of the ingress controller
		class: *"nginx" | string
		// +usage=Whether the class goes into spec.ingressClassName, in place of the older annotation
		classInSpec: *false | bool
		// +usage=A suffix for the objects' names, so that a component can have several gateways
		name?: string
		// +usage=A Service to route to, in place of a new one
		existingServiceName?: string
		// +usage=The ingress controller's own host, for tools that list endpoints; the annotation ingress.controller/host
		gatewayHost?: string
		// +usage=Annotations for the Ingress
		annotations?: [string]: string
		// +usage=Labels for the Ingress
		labels?: [string]: string
	}
}
