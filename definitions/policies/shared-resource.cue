"shared-resource": {
	type:        "policy"
	description: "Lets several Applications use one object. The first writes it, and the last to leave deletes it."
}

template: parameter: {
	// +usage=Which objects are shared; every Application that uses one needs such a rule
	rules?: [...{
		_selectorParameter
	}]
}
