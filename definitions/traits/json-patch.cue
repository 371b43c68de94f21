"json-patch": {
	type:        "trait"
	description: "Edits the workload with JSON Patch operations, by RFC 6902."
	labels:      _hiddenInUIs
	attributes:  _anyWorkloadAttributes
}

template: {
	// +patchStrategy=jsonPatch
	patch: {operations: parameter.operations}

	parameter: {
		// +usage=The operations in order, each with op, path and, as needed, value or from
		operations: [...{...}]
	}
}
