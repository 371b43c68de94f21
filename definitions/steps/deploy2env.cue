import "vela/op"

deploy2env: {
	type:        "workflow-step"
	description: "Delivers the components to an environment of an env-binding policy, which generates this step. Use deploy."
	labels: {_applicationScope, _hiddenInUIs, _deprecated}
}

template: {
	app: op.#ApplyEnvBindApp & {policy: parameter.policy, env: parameter.env, parallel: parameter.parallel, namespace: context.namespace}
	app: app: context.name

	parameter: {
		_environment
		// +usage=Whether to go on without waiting for health
		parallel: *false | bool
	}
}
