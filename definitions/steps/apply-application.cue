import "vela/op"

"apply-application": {
	type:        "workflow-step"
	description: "Delivers all components at once, without their inputs or any topology, and waits for their health. Use deploy."
	annotations: category: "Application Delivery"
	labels: {_applicationScope, _hiddenInUIs, _deprecated}
}

template: {
	output: op.#ApplyApplication & {}

	parameter: close({})
}
