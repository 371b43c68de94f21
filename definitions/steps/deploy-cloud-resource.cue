import "vela/op"

"deploy-cloud-resource": {
	type:        "workflow-step"
	description: "Delivers an environment's Terraform components, and copies their connection Secrets to its places."
	annotations: category: "Application Delivery"
	labels: _applicationScope
}

template: {
	app: op.#DeployCloudResource & {name: context.name, namespace: context.namespace, policy: parameter.policy, env: parameter.env}

	parameter: {_environment}
}
