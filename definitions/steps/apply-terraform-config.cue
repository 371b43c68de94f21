import (
	"vela/builtin"
	"vela/kube"
)

"apply-terraform-config": {
	type:        "workflow-step"
	description: "Applies a Configuration for the Terraform controller, and waits until it is available."
	annotations: category: "Terraform"
}

template: {
	apply: kube.#Apply & {
		$params: value: {
			apiVersion: "terraform.core.oam.dev/v1beta2"
			kind:       "Configuration"
			metadata: {name: "\(context.name)-\(context.stepName)", namespace: context.namespace}
			spec: {
				for field, given in parameter.source {(field): given}
				for field in ["variable", "deleteResource", "forceDelete", "providerRef", "region", "jobEnv", "writeConnectionSecretToRef"]
				if parameter[field] != _|_ {(field): parameter[field]}
			}
		}
	}

	let live = apply.$returns.value
	let state = [
		if live.status.observedGeneration != _|_ if live.status.observedGeneration < live.metadata.generation {"not applied yet"},
		if live.status.apply.state != _|_ {live.status.apply.state},
		"not applied yet",
	][0]
	check: builtin.#ConditionalWait & {
		$params: {continue: state == "Available", message: "Configuration \(live.metadata.name) is \(state)"}
	}

	parameter: {
		// +usage=The module, as hcl or as remote
		source: close({
			// +usage=Its text
			hcl: string
		}) | close({
			// +usage=Its Git repository
			remote: *"https://github.com/kubevela-contrib/terraform-modules.git" | string
			// +usage=Its folder there
			path?: string
		})
		// +usage=The module's variables
		variable: {...}
		// +usage=Whether the cloud resources go when the Configuration does
		deleteResource: *true | bool
		// +usage=Whether the Configuration may go even if they could not be destroyed
		forceDelete: *false | bool
		// +usage=The Provider that has the credentials
		providerRef?: _nameAndNamespace
		// +usage=A Secret for the module's outputs
		writeConnectionSecretToRef?: _nameAndNamespace
		// +usage=A region in place of the Provider's
		region?: string
		// +usage=Environment variables for Terraform
		jobEnv?: {...}
	}
}

_nameAndNamespace: {
	// +usage=Its name
	name: string
	// +usage=Its namespace; by default the Application's
	namespace: *context.namespace | string
}
