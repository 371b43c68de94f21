import "vela/op"

"apply-remaining": {
	type:        "workflow-step"
	description: "Delivers all components but the exceptions, without their inputs or any topology. Use deploy with an override policy that has a selector."
	annotations: category: "Application Delivery"
	labels: {_applicationScope, _hiddenInUIs, _deprecated}
}

template: {
	apply: op.#ApplyRemaining & {
		if parameter.exceptions != _|_ {exceptions: parameter.exceptions}
	}

	parameter: {
		// +usage=Names of the components to leave out. Any other is delivered, even if an earlier step has done so
		exceptions?: [...string]
	}
}
