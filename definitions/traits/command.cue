import "list"

command: {
	type:        "trait"
	description: "Changes the command and the arguments of the workload's containers."
	attributes: appliesToWorkloads: _podWorkloads
}

template: {
	_containerEdits
}

_edited: {
	let old = [if c.args != _|_ for arg in c.args {arg}]
	let added = [if e.addArgs != null for arg in e.addArgs if !list.Contains(old, arg) {arg}]
	let removed = [if e.delArgs != null for arg in e.delArgs {arg}]
	if e.command != null {
		// +patchStrategy=replace
		command: e.command
	}

	// +patchStrategy=replace
	args: [
		if e.args != null for arg in e.args {arg},
		if e.args == null for arg in list.Concat([old, added]) if !list.Contains(removed, arg) {arg},
	]
}

_editProblems: [
	if e.args != null if e.addArgs != null || e.delArgs != null {"args: cannot be combined with addArgs or delArgs"},
]

_editParameters: {
	// +usage=The command to run, in place of the present one
	command: *null | [...string]
	// +usage=Arguments in place of the present ones. Not with addArgs or delArgs
	args: *null | [...string]
	// +usage=Arguments to append, unless the container has them
	addArgs: *null | [...string]
	// +usage=Arguments to remove
	delArgs: *null | [...string]
}
