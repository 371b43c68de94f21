import "vela/config"

"read-config": {
	type:        "workflow-step"
	description: "Reads a config. Outputs find its properties at output.config."
	annotations: category: "Config Management"
}

template: {
	output: config.#ReadConfig & {$params: parameter}

	parameter: {_configName}
}
