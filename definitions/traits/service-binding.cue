"service-binding": {
	type:        "trait"
	description: "Gives the main container environment variables from Secrets."
	labels:      _hiddenInUIs
	attributes: appliesToWorkloads: _podWorkloads
}

template: {
	patch: spec: template: spec: {
		// +patchKey=name
		containers: [{
			name: _mainContainerName
			// +patchStrategy=retainKeys
			env: [for variable, source in parameter.envMappings {
				name: variable
				valueFrom: secretKeyRef: {
					name: source.secret
					key: [if source.key != _|_ {source.key}, variable][0]
				}
			}]
		}]
	}

	parameter: {
		// +usage=Where each variable comes from, by its name
		envMappings: [string]: {
			// +usage=The Secret's name
			secret: string
			// +usage=The entry's key; by default the variable's name
			key?: string
		}
	}
}
