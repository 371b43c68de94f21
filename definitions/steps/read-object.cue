import "vela/kube"

"read-object": {
	type:        "workflow-step"
	description: "Reads one object. Outputs find it at output.value, or at output.err why there is none."
	annotations: category: "Resource Management"
}

template: {
	output: kube.#Read & {
		$params: cluster: parameter.cluster
		$params: value: {
			for field in ["apiVersion", "kind"] {(field): parameter[field]}
			metadata: {name: parameter.name, namespace: parameter.namespace}
		}
	}

	parameter: {
		// +usage=The object's API version
		apiVersion: *"core.oam.dev/v1beta1" | string
		// +usage=Its kind
		kind: *"Application" | string
		// +usage=Its name
		name: string
		// +usage=Its namespace
		namespace: *"default" | string
		_objectCluster
	}
}
