import "vela/op"

deploy2runtime: {
	type:        "workflow-step"
	description: "Delivers all components to member clusters, without their inputs. Use deploy with a topology policy."
	labels: {_applicationScope, _hiddenInUIs, _deprecated}
}

template: {
	app: {
		members: {
			if parameter.clusters == _|_ {op.#ListClusters}
		}
		load: op.#Load
		let targets = [if parameter.clusters != _|_ {parameter.clusters}, if members.outputs != _|_ {members.outputs.clusters}, []][0]
		apply: {
			if load.value != _|_ for target in targets for name, component in load.value {
				(target): (name): op.#ApplyComponent & {cluster: target, value: component}
			}
		}
	}

	parameter: {
		// +usage=Names of the clusters; by default all members, which leaves out local
		clusters?: [...string]
	}
}
