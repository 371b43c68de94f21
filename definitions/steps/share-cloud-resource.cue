import "vela/op"

"share-cloud-resource": {
	type:        "workflow-step"
	description: "Copies the connection Secrets of an environment's Terraform components to further places."
	annotations: category: "Application Delivery"
	labels: _applicationScope
}

template: {
	app: op.#ShareCloudResource & {name: context.name, namespace: context.namespace, policy: parameter.policy, env: parameter.env}
	app: placements: parameter.placements

	parameter: {
		_environment
		// +usage=Where the copies go
		placements: [...{
			// +usage=The cluster
			cluster?: string
			// +usage=The namespace
			namespace?: string
		}]
	}
}
