import "strings"

expose: {
	type:        "trait"
	description: "Offers the workload's ports through a Service named after the component, once the workload is healthy."
	attributes: {
		appliesToWorkloads: _scalableWorkloads
		stage:              "PostDispatch"
		status: {
			healthPolicy: {
				let object = context.outputs.service
				isHealth: object.spec.type != "LoadBalancer" || len(_balancerAddresses) > 0
			}
			customStatus: {
				let object = context.outputs.service
				let addresses = _balancerAddresses
				message: [
					if object.spec.type == "ClusterIP" {"ClusterIP: \(object.spec.clusterIP)"},
					for address in addresses {"ExternalIP: \(address)"},
					if object.spec.type == "LoadBalancer" {"Waiting for the load balancer's address"},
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

	outputs: service: {
		_serviceHead
		metadata: annotations: parameter.annotations
		spec: {
			type: parameter.type
			selector: [if parameter.matchLabels != _|_ {parameter.matchLabels}, _podSelector][0]
			ports: offered
		}
	}

	errs: [if len(offered) == 0 {"ports: needs at least one port"}]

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
