// A trait that edits one container or a list of them. It supplies the parameters of one edit, _editParameters,
// and _edited: the fields that the edit e gives to the container c.
_containerEdits: {
	let existing = context.output.spec.template.spec.containers
	let edits = [
		for e in [if parameter[_editsField] != _|_ {parameter[_editsField]}, [_soleEdit]][0] {
			edit: e
			target: [if e.containerName != "" {e.containerName}, if parameter[_editsField] == _|_ {context.name}, ""][0]
		},
	]

	patch: spec: template: spec: {
		// +patchKey=name
		containers: [
			for entry in edits
			for c in existing if c.name == entry.target
			let e = entry.edit {
				name: c.name
				_edited
			},
		]
	}

	errs: [
		for entry in edits if len([for c in existing if c.name == entry.target {c.name}]) == 0 {
			if entry.target == "" {"\(_editsField): each entry needs a containerName"}
			if entry.target != "" {"containerName: the workload has no container \"\(entry.target)\""}
		},
		for entry in edits for e in [entry.edit] for problem in _editProblems {problem},
	]

	parameter: _oneEdit | close({
		// +usage=Edits for several containers, each of which must be named
		_editsField: [..._edit]
	})
}

_edit: close({
	// +usage=The container to edit; by default the one named after the component
	containerName: *"" | string
	_editParameters
})

// For a definition to override.
_editsField: "containers"
_editProblems: []
_oneEdit: *_edit
_soleEdit: parameter
