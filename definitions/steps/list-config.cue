import "vela/config"

"list-config": {
	type:        "workflow-step"
	description: "Lists the configs of one template. Outputs find them at output.configs."
	annotations: category: "Config Management"
}

template: {
	output: config.#ListConfig & {$params: parameter}

	parameter: {
		// +usage=The config template's name
		template: string
		_configNamespace
	}
}
