replication: {
	type:        "policy"
	description: "Has a deploy step deliver several copies of a component, each with a key of its own."
}

template: parameter: {
	// +usage=One key for each copy. The template reads it as context.replicaKey, and must put it into its objects' names
	keys: [...string]
	// +usage=Names of the components to copy
	selector?: [...string]
}
