cpuscaler: {
	type:        "trait"
	description: "Scales the number of pods with their CPU use, through a HorizontalPodAutoscaler."
	attributes: appliesToWorkloads: ["deployments.apps", "statefulsets.apps"]
}

template: {
	outputs: cpuscaler: {
		apiVersion: "autoscaling/v1"
		kind:       "HorizontalPodAutoscaler"
		metadata: name: context.name
		spec: {
			scaleTargetRef: {
				apiVersion: parameter.targetAPIVersion
				kind:       parameter.targetKind
				name:       context.name
			}
			minReplicas:                    parameter.min
			maxReplicas:                    parameter.max
			targetCPUUtilizationPercentage: parameter.cpuUtil
		}
	}

	parameter: {
		// +usage=The fewest pods to run
		min: *1 | int
		// +usage=The most pods to run
		max: *10 | int
		// +usage=The average CPU use to aim at, in percent of what the pods reserve
		cpuUtil: *50 | int
		// +usage=The API version of the workload to scale
		targetAPIVersion: *"apps/v1" | string
		// +usage=The kind of the workload to scale
		targetKind: *"Deployment" | string
	}
}
