import "vela/kube"

export2config: {
	type:        "workflow-step"
	description: "Writes data into a ConfigMap that the Application owns."
	annotations: category: "Resource Management"
}

template: {
	apply: kube.#Apply & {
		$params: cluster: parameter.cluster
		$params: value: {
			apiVersion: "v1"
			kind:       "ConfigMap"
			metadata: {name: parameter.configName, namespace: _givenNamespace}
			data: parameter.data
		}
	}

	parameter: {
		// +usage=The ConfigMap's name
		configName: string
		// +usage=Its namespace; by default the Application's
		namespace?: string
		// +usage=Its keys and values
		data: {}
		_objectCluster
	}
}
