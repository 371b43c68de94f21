import "list"

env: {
	type:        "trait"
	description: "Sets and removes environment variables in the workload's containers."
	attributes: appliesToWorkloads: _podWorkloads
}

template: {
	_containerEdits
}

_edited: {
	let kept = [if !e.replace if c.env != _|_ for v in c.env {v}]
	let keptNames = [for v in kept {v.name}]

	// +patchStrategy=replace
	env: [
		for v in kept if !list.Contains(e.unset, v.name) {
			if e.env[v.name] != _|_ {name: v.name, value: e.env[v.name]}
			if e.env[v.name] == _|_ {v}
		},
		for k, v in e.env if !list.Contains(keptNames, k) if !list.Contains(e.unset, k) {name: k, value: v},
	]
}

_editParameters: {
	// +usage=Whether to drop the variables that the container already has
	replace: *false | bool
	// +usage=The variables to set, by name
	env: [string]: string
	// +usage=Names of variables to remove
	unset: *[] | [...string]
}
