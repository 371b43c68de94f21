hostalias: {
	type:        "trait"
	description: "Adds lines to the hosts file of the workload's pods."
	attributes: appliesToWorkloads: _podWorkloads
}

template: {
	patch: spec: template: spec: {
		// +patchKey=ip
		hostAliases: parameter.hostAliases
	}

	parameter: {
		// +usage=The lines to add
		hostAliases: [..._hostAlias]
	}
}
