"read-only": {
	type:        "policy"
	description: "Uses objects that exist already, without ever writing or deleting them."
}

template: parameter: {
	// +usage=Which objects are only read
	rules?: [...{
		_selectorParameter
	}]
}
