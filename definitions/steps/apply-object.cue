import "vela/kube"

"apply-object": {
	type:        "workflow-step"
	description: "Applies one manifest. The Application then owns the object."
	annotations: category: "Resource Management"
}

template: {
	apply: kube.#Apply & {$params: {value: parameter.value, cluster: parameter.cluster}}

	parameter: {
		// +usage=The manifest. Without a namespace, it goes to the one named default
		value: {...}
		_objectCluster
	}
}
