import "vela/op"

deploy2env: {
	type:        "workflow-step"
	description: "Delivers the components to an environment of an env-binding policy. It is the step that such a policy generates; prefer deploy."
	labels: {_applicationScope, _hiddenInUIs, deprecated: "true"}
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
