import "strings"

statefulset: {
	type:        "component"
	description: "Pods with lasting names that start and update in order: a StatefulSet, and a Service for its exposed ports."
	attributes: {
		workload: {
			definition: {apiVersion: "apps/v1", kind: _workloadKind}
			type: "statefulsets.apps"
		}
		status: _replicaStatus
	}
}

template: {
	_server

	parameter: _serverParameters
}

_workloadKind:          "StatefulSet"
_serviceKey:            "statefulsetsExpose"
_replicaHealth:         _rolledOutOrWaived
_moreMountParameters:   _subPathParameter
_moreHTTPGetParameters: _hostAndSchemeParameters
