import "vela/config"

"create-config": {
	type:        "workflow-step"
	description: "Stores a config, as a Secret that the Application owns."
	annotations: category: "Config Management"
}

template: {
	deploy: config.#CreateConfig & {$params: parameter}

	parameter: {
		_configName
		// +usage=A config template, as name or namespace/name
		template?: string
		// +usage=The config's properties
		config: {...}
	}
}
