import "strings"

daemon: {
	type:        "component"
	description: "One pod on every node: a DaemonSet, and a Service for its exposed ports."
	attributes: {
		workload: {
			definition: {apiVersion: "apps/v1", kind: _workloadKind}
			type: "daemonsets.apps"
		}
		status: {
			healthPolicy: {
				let wanted = _wantedPods
				let observed = *context.output.status.observedGeneration | 0
				let running = *context.output.status.currentNumberScheduled | 0
				let updated = *context.output.status.updatedNumberScheduled | 0
				let ready = _readyPods
				isHealth: observed >= context.output.metadata.generation && running == wanted && updated == wanted && ready == wanted
			}
			customStatus: {
				message: "Ready:\(_readyPods)/\(_wantedPods)"
			}
		}
	}
}

template: {
	_server

	parameter: _serverParameters
}

_wantedPods: *context.output.status.desiredNumberScheduled | 0
_readyPods:  *context.output.status.numberReady | 0

_workloadKind:          "DaemonSet"
_serviceKey:            "webserviceExpose"
_serviceTypes:          *"ClusterIP" | "NodePort" | "LoadBalancer" | "ExternalName"
_moreHTTPGetParameters: _hostAndSchemeParameters
_targetPort:            p.port
_argsParameter: {}
_args: {}
_portMappingParameters: {}

_portNameParameter: {
	// +usage=The port's name; by default port-NUMBER, followed by the protocol where a TCP port has the same number
	name?: string
}

_numberNamesPort: p.protocol == "TCP" || len([for q in parameter.ports if q.port == p.port if q.name == _|_ {q}]) == 1

_servicePortDetails: {
	if p.protocol != "TCP" {protocol: p.protocol}
}

_moreHostPathParameters: {
	// +usage=Has no effect, as under vela-core. Set it on the container's mount with the json-patch trait
	mountPropagation?: "None" | "HostToContainer" | "Bidirectional"
	// +usage=Has no effect, as under vela-core: the mount is writable. Set it on the container's mount with the json-patch trait
	readOnly?: bool
}
