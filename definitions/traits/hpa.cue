hpa: {
	type:        "trait"
	description: "Scales the number of pods with their CPU use, memory use and metrics of their own, through a HorizontalPodAutoscaler."
	attributes: appliesToWorkloads: _scalableWorkloads
}

template: {
	outputs: hpa: {
		apiVersion: [if _minorVersion < 23 {"autoscaling/v2beta2"}, "autoscaling/v2"][0]
		_autoscaler
		spec: metrics: [
			for field, resourceName in {cpu: "cpu", mem: "memory"} if parameter[field] != _|_
			let aim = parameter[field] {
				type: "Resource"
				resource: {
					name: resourceName
					target: {
						type: aim.type
						if aim.type == "Utilization" {averageUtilization: aim.value}
						if aim.type == "AverageValue" {averageValue: aim.value}
					}
				}
			},
			if parameter.podCustomMetrics != _|_ for m in parameter.podCustomMetrics {
				type: "Pods"
				pods: {
					metric: name: m.name
					target: {type: "AverageValue", averageValue: m.value}
				}
			},
		]
	}

	parameter: {
		_autoscalerParameters

		// +usage=The CPU use to aim at
		cpu: _aim
		// +usage=The memory use to aim at
		mem?: _aim
		// +usage=Metrics of the pods, from the custom metrics API
		podCustomMetrics?: [...{
			// +usage=The metric's name
			name: string
			// +usage=The average to aim at, as a quantity such as "100" or "500m"
			value: string
		}]
	}
}

_aim: {
	// +usage=Whether value is in percent of what the pods reserve, or in cores or bytes
	type: *"Utilization" | "AverageValue"
	// +usage=The average over the pods
	value: *50 | int
}
