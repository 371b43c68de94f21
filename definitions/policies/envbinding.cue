envbinding: {
	type:        "policy"
	description: "Lists the properties of the type env-binding, and is refused as a type itself, since it places nothing. Use topology and override."
	labels:      _deprecated
}

template: parameter: {
	// +usage=The environments
	envs: [...{
		// +usage=Its name, as a deploy2env step gives it
		name: string
		// +usage=Where its components go
		placement?: {
			// +usage=The cluster
			clusterSelector?: {
				// +usage=Its name
				name: *"local" | string
				_refusedLabels
			}
			// +usage=The namespace
			namespaceSelector?: {
				// +usage=Its name; by default the Application's
				name?: string
				_refusedLabels
			}
		}
		// +usage=What goes there; by default all components
		selector?: {
			// +usage=Names of components
			components: [...string]
		}
		// +usage=What differs there
		patch?: {
			// +usage=Changes to components, as an override policy has them
			components: [...close({
				_componentPatch
			})]
		}
	}]
}

_refusedLabels: {
	// +usage=Refused; give a name, or use a topology policy
	labels?: [string]: string
}
