import "strings"

expose: {
	type:        "trait"
	description: "Offers the workload's ports through a Service named after the component, once the workload is healthy."
	attributes: {
		appliesToWorkloads: _scalableWorkloads
		stage:              "PostDispatch"
		status: {
			healthPolicy: {
				isHealth: len([for object in _services if object.spec.type == "LoadBalancer" if len(_balancerAddresses) == 0 {true}]) == 0
			}
			customStatus: {
				message: [
					if len(_services) == 0 {"There is no Service; it needs ports"},
					for object in _services if object.spec.type == "ClusterIP" {"ClusterIP: \(object.spec.clusterIP)"},
					for object in _services for address in _balancerAddresses {"ExternalIP: \(address)"},
					for object in _services if object.spec.type == "LoadBalancer" {"Waiting for the load balancer's address"},
					"",
				][0]
			}
		}
	}
}

template: {
	let offered = [
		if parameter.ports != _|_ for p in parameter.ports {
			_portName
			port:       p.port
			targetPort: p.port
			protocol:   p.protocol
			if parameter.type == "NodePort" if p.nodePort != _|_ {nodePort: p.nodePort}
		},
		if parameter.ports == _|_ if parameter.port != _|_ for n in parameter.port {_plainPort},
	]

	// No server accepts a Service without ports, but under vela-core such an Application runs.
	outputs: {
		if len(offered) > 0 {
			service: {
				_serviceHead
				metadata: annotations: parameter.annotations
				spec: {
					type: parameter.type
					selector: [if parameter.matchLabels != _|_ {parameter.matchLabels}, _podSelector][0]
					ports: offered
				}
			}
		}
	}

	parameter: {
		// +usage=The ports to offer
		ports?: [...{
			// +usage=The port of the Service, and of the pods
			port: int
			_portNameParameter
			_protocolParameter

			// +usage=The port on each node, when type is NodePort
			nodePort?: int
		}]
		// +usage=Deprecated: use ports
		port?: [...int]
		// +usage=The type of the Service
		type: *"ClusterIP" | "NodePort" | "LoadBalancer" | "ExternalName"
		// +usage=Annotations for the Service
		annotations: [string]: string
		// +usage=Labels of the pods to send traffic to; by default the component's pods
		matchLabels?: [string]: string
	}
}

_targetPort: p.port
_services: [if context.outputs.service != _|_ {context.outputs.service}]
