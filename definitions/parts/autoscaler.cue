_autoscaler: {
	kind: "HorizontalPodAutoscaler"
	metadata: name: context.name
	spec: {
		scaleTargetRef: {
			apiVersion: parameter.targetAPIVersion
			kind:       parameter.targetKind
			name:       context.name
		}
		minReplicas: parameter.min
		maxReplicas: parameter.max
	}
}

_autoscalerParameters: {
	// +usage=The fewest pods to run
	min: *1 | int
	// +usage=The most pods to run
	max: *10 | int
	// +usage=The API version of the workload to scale
	targetAPIVersion: *"apps/v1" | string
	// +usage=The kind of the workload to scale
	targetKind: *"Deployment" | string
}
