"step-group": {
	type:        "workflow-step"
	description: "Holds sub-steps, which run side by side unless its mode is StepByStep."
	annotations: category: "Process Control"
}

template: {
	// The controller runs this step itself.
	parameter: {}
}
