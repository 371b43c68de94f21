import "strings"

webservice: {
	type:        "component"
	description: "A long-running container that serves traffic: a Deployment, and a Service for its exposed ports."
	attributes:  _deploymentAttributes
}

template: {
	_server

	parameter: {
		_serverParameters

		// +usage=Limits that differ from what cpu and memory reserve. Each counts only with its counterpart
		limit?: {
			// +usage=The most CPU to use
			cpu?: string
			// +usage=The most memory to use
			memory?: string
		}
	}
}

_workloadKind:          "Deployment"
_serviceKey:            "webserviceExpose"
_replicaHealth:         _rolledOutOrWaived
_moreMountParameters:   _subPathParameter
_moreHTTPGetParameters: _hostAndSchemeParameters
_cpuLimit: [if parameter.limit.cpu != _|_ {parameter.limit.cpu}, parameter.cpu][0]
_memoryLimit: [if parameter.limit.memory != _|_ {parameter.limit.memory}, parameter.memory][0]
