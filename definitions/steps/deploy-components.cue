import "vela/multicluster"

"deploy-components": {
	type:        "workflow-step"
	description: "Delivers each listed component to the places that its own topology policies name, and waits for their health."
	annotations: category: "Application Delivery"
	labels: _applicationScope
}

template: {
	deploy: multicluster.#DeployComponents & {$params: components: parameter.components}

	parameter: {
		// +usage=The components to deliver, all at once and without their inputs
		components: [...{
			// +usage=The component's name
			name: string
			// +usage=Names of topology policies: the Application's own, or Policy objects in its namespace. Without any, it goes to the Application's namespace
			policies: [...string]
		}]
	}
}
