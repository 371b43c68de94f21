import (
	"vela/kube"
	"vela/op"
)

"export-service": {
	type:        "workflow-step"
	description: "Makes a Service that leads to one IP address, in each cluster of a topology."
	annotations: category: "Application Delivery"
	labels: _applicationScope
}

template: {
	meta: _exportMetadata

	objects: [for body in [
		{kind: "Service", spec: {type: "ClusterIP", ports: [{port: parameter.port, targetPort: parameter.targetPort, protocol: "TCP"}]}},
		{kind: "Endpoints", subsets: [{ports: [{port: parameter.targetPort}], addresses: [{ip: parameter.ip}]}]},
	] {body & {apiVersion: "v1", metadata: meta}}]

	getPlacements: _exportPlacements

	apply: {
		for place in getPlacements.placements for manifest in objects {
			"\(place.cluster)-\(manifest.kind)": kube.#Apply & {$params: {cluster: place.cluster, value: manifest}}
		}
	}

	parameter: {
		// +usage=The address to lead to
		ip: string
		// +usage=The Service's port
		port: int
		// +usage=The port at that address
		targetPort: int
		_exportParameters
	}
}
