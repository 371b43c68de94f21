import "vela/op"

"apply-application-in-parallel": {
	type:        "workflow-step"
	description: "Delivers all components at once, without their inputs or any topology, and does not wait. Use deploy."
	labels: {_applicationScope, _hiddenInUIs, _deprecated}
}

template: {
	output: op.#ApplyApplicationInParallel & {}

	parameter: close({})
}
