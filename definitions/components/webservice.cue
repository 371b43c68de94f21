import "strings"

webservice: {
	type:        "component"
	description: "A long-running container that serves traffic: a Deployment, and a Service for its exposed ports."
	attributes:  _deploymentAttributes
}

template: {
	output: {
		apiVersion: "apps/v1"
		kind:       "Deployment"
		spec: {
			selector: matchLabels: _podSelector
			template: {
				metadata: {
					labels: {
						if parameter.labels != _|_ {parameter.labels}
						if parameter.addRevisionLabel {"app.oam.dev/revision": context.revision}
						_podLabels
					}
					if parameter.annotations != _|_ {annotations: parameter.annotations}
				}
				spec: {
					containers: [{
						_mainContainer
						if parameter.args != _|_ {args: parameter.args}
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
					if parameter.hostAliases != _|_ {hostAliases: parameter.hostAliases}
					_podSpec
				}
			}
		}
	}

	outputs: {
		if parameter.ports != _|_
		let exposed = [for p in parameter.ports if p.expose {p}]
		if len(exposed) > 0 {
			webserviceExpose: {
				apiVersion: "v1"
				kind:       "Service"
				metadata: name: context.name
				spec: {
					type:     parameter.exposeType
					selector: _podSelector
					ports: [for p in exposed {
						_portName
						port:       p.port
						targetPort: _targetPort
						protocol:   p.protocol
						if parameter.exposeType == "NodePort" if p.nodePort != _|_ {nodePort: p.nodePort}
					}]
				}
			}
		}
	}

	parameter: {
		_podParameters

		// +usage=When to pull the image
		imagePullPolicy?: "Always" | "Never" | "IfNotPresent"
		// +usage=Arguments to the command
		args?: [...string]
		// +usage=Limits that differ from what cpu and memory reserve. Each counts only with its counterpart
		limit?: {
			cpu?:    string
			memory?: string
		}
		// +usage=The ports that the container listens on
		ports?: [...{
			// +usage=The Service's port, and by default the container's
			port: int
			// +usage=The container's port, if it differs
			containerPort?: int
			// +usage=The port's name; by default port-NUMBER, followed by the protocol unless that is TCP
			name?: string
			// +usage=The transport protocol
			protocol: *"TCP" | "UDP" | "SCTP"
			// +usage=Whether the Service offers this port
			expose: *false | bool
			// +usage=The port on each node, when exposeType is NodePort
			nodePort?: int
		}]
		// +ignore
		// +usage=Deprecated: use ports
		// +short=p
		port?: int
		// +usage=The type of the Service
		exposeType: *"ClusterIP" | "NodePort" | "LoadBalancer"
		// +usage=Labels for the pods
		labels?: [string]: string
		// +usage=Annotations for the pods
		annotations?: [string]: string
		// +usage=Whether to label the pods with a hash of the component, so that any edit of it restarts them
		addRevisionLabel: *false | bool
		// +usage=Lines to add to the pods' hosts file
		hostAliases?: [...{
			ip: string
			hostnames: [...string]
		}]
	}
}

// The first element of such a list is a settled value. A default would let a later patch change it unnoticed.
_cpuLimit: [if parameter.limit.cpu != _|_ {parameter.limit.cpu}, parameter.cpu][0]
_memoryLimit: [if parameter.limit.memory != _|_ {parameter.limit.memory}, parameter.memory][0]
_targetPort: [if p.containerPort != _|_ {p.containerPort}, p.port][0]

_portName: {
	if p.name != _|_ {name: p.name}
	if p.name == _|_ {
		if p.protocol == "TCP" {name: "port-\(_targetPort)"}
		if p.protocol != "TCP" {name: "port-\(_targetPort)-\(strings.ToLower(p.protocol))"}
	}
}

_moreMountParameters: {
	subPath?: string
}

_moreHTTPGetParameters: {
	// +usage=The host to ask, in place of the pod's address
	host?: string
	// +usage=HTTP or HTTPS
	scheme?: *"HTTP" | string
}

_deploymentVerdict: rolledOut || context.output.metadata.annotations["app.oam.dev/disable-health-check"] != _|_
