"resource-update": {
	type:        "policy"
	description: "Says how existing objects are changed: by merging, by replacing, or by deleting and creating them."
}

template: parameter: {
	// +usage=The way for some objects; the first rule that matches counts
	rules?: [...{
		_selectorParameter

		// +usage=How the objects are changed
		strategy: {
			// +usage=patch keeps the fields that others have added; replace drops them
			op: *"patch" | "replace"
			// +usage=Field paths, such as spec.template; if one differs, the object is deleted and created again
			recreateFields?: [...string]
		}
	}]
}
