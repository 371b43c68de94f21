// The attributes of a component whose workload is a Deployment.
// The API server leaves out counts of zero, and a new Deployment has no status at all.
_deploymentAttributes: {
	workload: {
		definition: {apiVersion: "apps/v1", kind: "Deployment"}
		type: "deployments.apps"
	}
	status: {
		healthPolicy: {
			let wanted = context.output.spec.replicas
			let observed = *context.output.status.observedGeneration | 0
			let updated = *context.output.status.updatedReplicas | 0
			let ready = *context.output.status.readyReplicas | 0

			// While old pods remain, some of the ready ones may be old.
			let total = *context.output.status.replicas | 0
			let rolledOut = observed >= context.output.metadata.generation && updated == wanted && ready == wanted && total == wanted
			isHealth: _deploymentVerdict
		}
		customStatus: {
			message: "Ready:\(*context.output.status.readyReplicas | 0)/\(context.output.spec.replicas)"
		}
	}
}

// For a definition to override.
_deploymentVerdict: rolledOut
