worker: {
	type:        "component"
	description: "A long-running container that takes no traffic, run as a Deployment."
	labels:      _hiddenInUIs
	attributes:  _deploymentAttributes
}

template: {
	output: {
		apiVersion: "apps/v1"
		kind:       "Deployment"
		spec: {
			selector: matchLabels: _podSelector
			template: {
				metadata: labels: _podLabels
				spec: {
					containers: [_mainContainer]
					_podSpec
				}
			}
		}
	}

	parameter: {
		_podParameters

		// +usage=When to pull the image: Always, IfNotPresent or Never
		imagePullPolicy?: string
	}
}
