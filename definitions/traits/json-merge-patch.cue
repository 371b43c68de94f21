"json-merge-patch": {
	type:        "trait"
	description: "Merges its properties into the workload, by RFC 7386: null removes a field, and a list replaces a list."
	labels:      _hiddenInUIs
	attributes:  _anyWorkloadAttributes
}

template: {
	// +patchStrategy=jsonMergePatch
	patch: parameter

	parameter: {...}
}
