import "vela/multicluster"

"move-state": {
	type:        "workflow-step"
	description: "Has operators hand over the Application's registered resources on one cluster, so that a later deploy step takes their state to another."
	annotations: category: "Application Delivery"
	labels: _applicationScope
}

template: {
	move: multicluster.#MoveState & {$params: {from: parameter.from, to: parameter.to, force: parameter.force}}

	parameter: {
		// +usage=The cluster that has the resources
		from: string
		// +usage=The cluster that is to have them
		to: string
		// +usage=Use the last saved state and ask the first cluster nothing, at the risk of two owners
		force: *false | bool
	}
}
