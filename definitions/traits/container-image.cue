"container-image": {
	type:        "trait"
	description: "Changes the image of the workload's containers."
	attributes:  _podTraitAttributes
}

template: {
	_containerEdits
}

_edited: {
	// +patchStrategy=retainKeys
	image: e.image
	if e.imagePullPolicy != "" {
		// +patchStrategy=retainKeys
		imagePullPolicy: e.imagePullPolicy
	}
}

_editParameters: {
	// +usage=The new image, with its tag or digest
	image: string
	// +usage=When to pull it; by default as before
	imagePullPolicy: *"" | "IfNotPresent" | "Always" | "Never"
}

// With a required field it cannot be the default, since no schema could be made of that.
_oneEdit: _edit

// Without that default, no properties at all would leave the choice open.
_soleEdit: parameter & _edit
