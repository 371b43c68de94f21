import "vela/config"

"delete-config": {
	type:        "workflow-step"
	description: "Deletes a config."
	annotations: category: "Config Management"
}

template: {
	deploy: config.#DeleteConfig & {$params: parameter}

	parameter: {_configName}
}
