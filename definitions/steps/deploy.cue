import (
	"vela/builtin"
	"vela/multicluster"
)

deploy: {
	type:        "workflow-step"
	description: "Delivers the components to the places that topology policies name, changed by override and replication policies."
	annotations: category: "Application Delivery"
	labels: _applicationScope
}

template: {
	suspend: {
		if !parameter.auto {
			builtin.#Suspend & {$params: message: "Resume the workflow to let step \(context.stepName) deploy"}
		}
	}

	deploy: multicluster.#Deploy & {
		$params: {
			policies:                 parameter.policies
			parallelism:              parameter.parallelism
			ignoreTerraformComponent: parameter.ignoreTerraformComponent
		}
	}

	parameter: {
		// +usage=Whether to start at once; if false, the workflow is suspended first
		auto: *true | bool
		// +usage=Names of topology, override and replication policies: the Application's own, or Policy objects in its namespace
		policies: [...string]
		// +usage=How many components to deliver at a time
		parallelism: *5 | int
		// +usage=Whether to leave out Terraform components
		ignoreTerraformComponent: *true | bool
	}
}
