import (
	"encoding/yaml"
	"vela/builtin"
	"vela/kube"
)

"depends-on-app": {
	type:        "workflow-step"
	description: "Waits until another Application runs. One that is missing is made from the key application of the ConfigMap of its name, if there is one."
	annotations: category: "Application Delivery"
}

template: {
	let other = {name: parameter.name, namespace: parameter.namespace}

	dependsOn: kube.#Read & {$params: value: {apiVersion: "core.oam.dev/v1beta1", kind: "Application", metadata: other}}

	load: {
		configMap: {
			if dependsOn.$returns.err != _|_ {kube.#Read & {$params: value: {apiVersion: "v1", kind: "ConfigMap", metadata: other}}}
		}
		apply: {
			if configMap.$returns.value.data.application != _|_ {
				kube.#Apply & {$params: value: yaml.Unmarshal(configMap.$returns.value.data.application)}
			}
		}

		let live = [if apply.$returns != _|_ {apply.$returns.value}, dependsOn.$returns.value][0]
		let state = [
			if live.metadata.generation == _|_ {"missing"},
			if live.status.observedGeneration != _|_ if live.status.observedGeneration < live.metadata.generation {"changing"},
			if live.status.status != _|_ {live.status.status},
			"starting",
		][0]
		wait: builtin.#ConditionalWait & {
			$params: {
				continue: state == "running"
				message:  "Waiting for Application \(other.namespace)/\(other.name), which is \(state)"
			}
		}
	}

	parameter: {
		// +usage=The other Application's name
		name: string
		// +usage=Its namespace
		namespace: string
	}
}
