"take-over": {
	type:        "policy"
	description: "Adopts objects that exist already and belong to no Application."
}

template: parameter: {
	// +usage=Which objects may be adopted
	rules?: [...{
		_selectorParameter
	}]
}
