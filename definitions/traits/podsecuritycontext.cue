podsecuritycontext: {
	type:        "trait"
	description: "Sets the user, groups and security profiles of the workload's pods."
	attributes:  _podTraitAttributes
}

template: {
	patch: spec: template: spec: securityContext: {
		runAsNonRoot: parameter.runAsNonRoot
		if parameter.runAsUser != _|_ {runAsUser: parameter.runAsUser}
		if parameter.runAsGroup != _|_ {runAsGroup: parameter.runAsGroup}
		if parameter.fsGroup != _|_ {fsGroup: parameter.fsGroup}
		if parameter.seccompProfile != _|_ {seccompProfile: parameter.seccompProfile}
		if parameter.appArmorProfile != _|_ {appArmorProfile: parameter.appArmorProfile}
	}

	parameter: {
		_identityParameters

		// +usage=The group ID that owns the pod's volumes
		fsGroup?: int
		// +usage=The seccomp profile, which filters system calls
		seccompProfile?: _profile
		// +usage=The AppArmor profile
		appArmorProfile?: _profile
	}
}

_profile: {
	// +usage=The container runtime's profile, none, or one that is on the node
	type: "RuntimeDefault" | "Unconfined" | "Localhost"
	// +usage=The profile on the node, for the type Localhost
	localhostProfile?: string
}
