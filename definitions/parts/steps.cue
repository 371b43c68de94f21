// The label of a step that needs an Application around it.
_applicationScope: {scope: "Application"}

_objectCluster: {
	// +usage=The cluster; by default the control plane
	cluster: *"" | string
}

_configNamespace: {
	// +usage=The config's namespace; by default the Application's
	namespace: *context.namespace | string
}

_configName: {
	// +usage=The config's name
	name: string
	_configNamespace
}

_environment: {
	// +usage=An environment of the env-binding policy
	env: string
	// +usage=The policy's name; by default the first of that type
	policy: *"" | string
}

// The namespace that the parameter names, or else the Application's.
_givenNamespace: [if parameter.namespace != _|_ {parameter.namespace}, context.namespace][0]

// Text that is given in place or kept in a Secret.
_textOrSecret: close({
	// +usage=The text itself
	value: string
}) | close({
	// +usage=A Secret in the Application's namespace that holds it
	secretRef: {
		// +usage=The Secret's name
		name: string
		// +usage=The key in it
		key: string
	}
})

// Makes text of a _textOrSecret named given. The step waits for a Secret that is not there yet.
_lookUpText: {
	read: {
		if given.secretRef != _|_ {
			kube.#Read & {$params: value: {apiVersion: "v1", kind: "Secret", metadata: {name: given.secretRef.name, namespace: context.namespace}}}
		}
	}
	await: {
		if read.$returns != _|_ if read.$returns.value.data[given.secretRef.key] == _|_ {
			// Once a Secret has been read, only a constant message is shown.
			builtin.#ConditionalWait & {
				$params: message: [
					if read.$returns.err != _|_ {"Waiting for Secret \(given.secretRef.name)"},
					"Waiting for the Secret to have the key that secretRef names",
				][0]
			}
		}
	}
	if given.secretRef == _|_ {text: given.value}
	if given.secretRef != _|_ {text: "\(base64.Decode(null, read.$returns.value.data[given.secretRef.key]))"}
	text: string
}

_duration: =~"^([0-9]*\\.?[0-9]+(ns|us|µs|ms|s|m|h))+$"

_httpTimeoutParameter: {
	// +usage=How long each HTTP request may take, such as 10s; by default 3s
	timeout?: _duration
}
_httpTimeout: {
	if parameter.timeout != _|_ {timeout: parameter.timeout}
}

// What export-data and export-service have in common.
_exportParameters: {
	// +usage=The name to give; by default the Application's
	name?: string
	// +usage=The namespace; by default the Application's
	namespace?: string
	// +usage=A topology policy that names the clusters; by default only the control plane
	topology?: string
}
_exportMetadata: {
	name:      [if parameter.name != _|_ {parameter.name}, context.name][0]
	namespace: _givenNamespace
}
_exportPlacements: op.#GetPlacementsFromTopologyPolicies & {policies: [if parameter.topology != _|_ {parameter.topology}]}

// The label on the pods that a step makes.
_stepLabel: {"workflow.oam.dev/step-name": "\(context.name)-\(context.stepName)"}

// Ends the step as the Job ends that the call named job has applied.
_awaitJob: {
	let live = job.$returns.value
	fail: {
		if live.status.conditions != _|_ for condition in live.status.conditions if condition.type == "Failed" && condition.status == "True" {
			builtin.#Fail & {$params: message: "Job \(live.metadata.namespace)/\(live.metadata.name) failed; see the logs of its pods"}
		}
	}
	wait: builtin.#ConditionalWait & {
		$params: {
			if live.status.succeeded != _|_ {continue: live.status.succeeded > 0}
			message: "Waiting for Job \(live.metadata.namespace)/\(live.metadata.name)"
		}
	}
}
