override: {
	type:        "policy"
	description: "Changes, adds or leaves out components for a deploy step."
}

template: parameter: {
	// +usage=The changes, made in this order
	components: [...{
		_componentPatch
	}]
	// +usage=Names of the only components to deliver; by default all are
	selector?: [...string]
}
