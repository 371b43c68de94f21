import (
	"vela/kube"
	"vela/op"
)

"export-data": {
	type:        "workflow-step"
	description: "Writes data into a ConfigMap or Secret in each cluster of a topology."
	annotations: category: "Application Delivery"
	labels: _applicationScope
}

template: {
	object: {
		apiVersion: "v1"
		kind:       parameter.kind
		metadata:   _exportMetadata
		({ConfigMap: "data", Secret: "stringData"}[parameter.kind]): parameter.data
	}

	getPlacements: _exportPlacements

	apply: {
		for place in getPlacements.placements {
			(place.cluster): kube.#Apply & {$params: {cluster: place.cluster, value: object}}
		}
	}

	parameter: {
		// +usage=The kind of object to write
		kind: *"ConfigMap" | "Secret"
		// +usage=Its keys and values, as plain text
		data: {}
		_exportParameters
	}
}
