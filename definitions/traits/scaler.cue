scaler: {
	type:        "trait"
	description: "Sets the number of pods."
	attributes: appliesToWorkloads: _scalableWorkloads
}

template: {
	patch: spec: {
		// +patchStrategy=retainKeys
		replicas: parameter.replicas
	}

	parameter: {
		// +usage=How many pods to run
		replicas: *1 | int
	}
}
