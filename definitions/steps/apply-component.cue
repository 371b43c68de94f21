"apply-component": {
	type:        "workflow-step"
	description: "Delivers one component with its traits, and waits until it is healthy."
	annotations: category: "Application Delivery"
	labels: _applicationScope
}

template: {
	// The controller runs this step itself.
	parameter: {
		// +usage=The component's name
		component: string
		_objectCluster
		// +usage=The namespace to deliver to; by default the Application's
		namespace: *"" | string
	}
}
