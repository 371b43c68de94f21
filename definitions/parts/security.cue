_identityParameters: {
	// +usage=Whether to refuse to start a container as root
	runAsNonRoot: *true | bool
	// +usage=The user ID to run as, in place of the image's
	runAsUser?: int
	// +usage=The group ID to run as, in place of the image's
	runAsGroup?: int
}
