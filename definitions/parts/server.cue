// A workload of kind _workloadKind that listens on ports, and a Service, under _serviceKey, for those it exposes.

_server: {
	output: {
		apiVersion: "apps/v1"
		kind:       _workloadKind
		spec: {
			selector: matchLabels: _podSelector
			template: {
				metadata: {
					_podMetadata
					if parameter.addRevisionLabel {labels: "app.oam.dev/revision": context.revision}
				}
				spec: {
					containers: [{
						_mainContainer
						_args
						if parameter.ports != _|_ {
							ports: [for p in parameter.ports {
								_portName
								containerPort: _targetPort
								protocol:      p.protocol
							}]
						}
						if parameter.port != _|_ if parameter.ports == _|_ {
							ports: [{containerPort: parameter.port}]
						}
					}]
					_hostAliases
					_podSpec
				}
			}
		}
	}

	outputs: {
		if parameter.ports != _|_
		let exposed = [for p in parameter.ports if p.expose {p}]
		if len(exposed) > 0 {
			_serviceKey: {
				_serviceHead
				spec: {
					type:     parameter.exposeType
					selector: _podSelector
					ports: [for p in exposed {
						_portName
						port:       p.port
						targetPort: _targetPort
						_servicePortDetails
					}]
				}
			}
		}
	}
}

_serviceHead: {
	apiVersion: "v1"
	kind:       "Service"
	metadata: name: context.name
}

_serverParameters: {
	_podParameters
	_pullPolicyParameter
	_argsParameter

	// +usage=The ports that the container listens on
	ports?: [...{
		// +usage=The Service's port, and by default the container's
		port: int
		_portNameParameter
		_protocolParameter

		// +usage=Whether the Service offers this port
		expose: *false | bool
		_portMappingParameters
	}]
	// +ignore
	// +usage=Deprecated: use ports
	// +short=p
	port?: int
	// +usage=The type of the Service
	exposeType: _serviceTypes
	_podMetadataParameters

	// +usage=Whether to label the pods with a hash of the component, so that any edit of it restarts them
	addRevisionLabel: *false | bool
	_hostAliasesParameter
}

_serviceTypes: *"ClusterIP" | "NodePort" | "LoadBalancer"

_portNameParameter: {
	// +usage=The port's name; by default port-NUMBER, followed by the protocol unless that is TCP
	name?: string
}

_protocolParameter: {
	// +usage=The transport protocol
	protocol: *"TCP" | "UDP" | "SCTP"
}

_portMappingParameters: {
	// +usage=The container's port, if it differs
	containerPort?: int
	// +usage=The port on each node, when exposeType is NodePort
	nodePort?: int
}

_servicePortDetails: {
	protocol: p.protocol
	if parameter.exposeType == "NodePort" if p.nodePort != _|_ {nodePort: p.nodePort}
}

// The first element of such a list is a settled value. A default would let a later patch change it unnoticed.
_targetPort: [if p.containerPort != _|_ {p.containerPort}, p.port][0]

_portName: {
	if p.name != _|_ {name: p.name}
	if p.name == _|_ {
		if _numberNamesPort {name: "port-\(_targetPort)"}
		if !(_numberNamesPort) {name: "port-\(_targetPort)-\(strings.ToLower(p.protocol))"}
	}
}

_numberNamesPort: p.protocol == "TCP"

// A Service's TCP port that leads to the same number on the pods.
_plainPort: {name: "port-\(n)", port: n, targetPort: n}
