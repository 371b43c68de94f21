"apply-once": {
	type:        "policy"
	description: "Leaves changes that others make to delivered objects in place: all of them, or those to chosen fields."
}

template: parameter: {
	// +usage=Turns the policy on. Without rules, nothing is repaired between runs
	enable: *false | bool
	// +usage=Limits the policy to fields of some objects; the first rule that matches counts
	rules?: [...{
		// +usage=The objects that the rule is for. Every field given must match, by any of its values
		selector?: _objectSelector
		// +usage=What keeps its live value, and when
		strategy: {
			// +usage=onUpdate for new runs, onStateKeep for repair, or always, which is the default
			affect?: string
			// +usage=Field paths such as spec.replicas or spec.template.spec.containers[0].image, or * for the whole object
			path: [...string]
		}
	}]
}
