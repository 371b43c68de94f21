package config

#Verdict: {
	result: bool
	// Why not, if result is false.
	message: string
}

// HelmRepository tells whether a chart repository serves its index to these credentials.
#HelmRepository: {
	#provider: "config"
	#do:       "helm-repository"
	$params: {
		url:       string
		username?: string
		password?: string
		// The PEM text of the authority to trust, despite the name.
		caFile?: string
		...
	}
	$returns?: #Verdict
}

// ImageRegistry tells whether a registry lets these credentials in.
#ImageRegistry: {
	#provider: "config"
	#do:       "image-registry"
	$params: {
		registry: *"index.docker.io" | string
		auth?: {
			username: string
			password: string
			...
		}
		// Accept any certificate.
		insecure?: bool
		useHTTP?:  bool
		...
	}
	$returns?: #Verdict
}
