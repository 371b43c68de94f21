_deploymentAttributes: {
	workload: {
		definition: {apiVersion: "apps/v1", kind: "Deployment"}
		type: "deployments.apps"
	}
	status: _replicaStatus
}

// The status of a Deployment or StatefulSet.
_replicaStatus: {
	healthPolicy: {
		_rollout
		isHealth: _replicaHealth
	}
	customStatus: {
		message: _readyMessage
	}
}

// The API server leaves out counts of zero, and a new workload has no status at all.
_rollout: {
	let wanted = context.output.spec.replicas
	let observed = *context.output.status.observedGeneration | 0
	let updated = *context.output.status.updatedReplicas | 0
	let ready = *context.output.status.readyReplicas | 0

	// While old pods remain, some of the ready ones may be old.
	let total = *context.output.status.replicas | 0
	let rolledOut = observed >= context.output.metadata.generation && updated == wanted && ready == wanted && total == wanted
}

_readyMessage: "Ready:\(*context.output.status.readyReplicas | 0)/\(context.output.spec.replicas)"

// For a definition to override.
_replicaHealth: rolledOut

_rolledOutOrWaived: rolledOut || context.output.metadata.annotations["app.oam.dev/disable-health-check"] != _|_
