securitycontext: {
	type:        "trait"
	description: "Sets the user, privileges and capabilities of the workload's containers."
	attributes:  _podTraitAttributes
}

template: {
	_containerEdits
}

_edited: {
	securityContext: {
		runAsNonRoot:             e.runAsNonRoot
		privileged:               e.privileged
		allowPrivilegeEscalation: e.allowPrivilegeEscalation
		readOnlyRootFilesystem:   e.readOnlyRootFilesystem
		if e.runAsUser != _|_ {runAsUser: e.runAsUser}
		if e.runAsGroup != _|_ {runAsGroup: e.runAsGroup}
		capabilities: {
			if e.addCapabilities != _|_ {add: e.addCapabilities}
			if e.dropCapabilities != _|_ {drop: e.dropCapabilities}
		}
	}
}

_editParameters: {
	_identityParameters

	// +usage=Whether the container gets all of root's powers on the node
	privileged: *false | bool
	// +usage=Whether a process may gain privileges, as through setuid
	allowPrivilegeEscalation: *false | bool
	// +usage=Whether the image's file system is read-only
	readOnlyRootFilesystem: *false | bool
	// +usage=Linux capabilities to grant, such as NET_BIND_SERVICE
	addCapabilities?: [...string]
	// +usage=Linux capabilities to take away, or ALL
	dropCapabilities?: [...string]
}
