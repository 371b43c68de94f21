cpuscaler: {
	type:        "trait"
	description: "Scales the number of pods with their CPU use, through a HorizontalPodAutoscaler."
	attributes: appliesToWorkloads: _scalableWorkloads
}

template: {
	outputs: cpuscaler: {
		apiVersion: "autoscaling/v1"
		_autoscaler
		spec: targetCPUUtilizationPercentage: parameter.cpuUtil
	}

	parameter: {
		// +usage=The average CPU use to aim at, in percent of what the pods reserve
		cpuUtil: *50 | int
		_autoscalerParameters
	}
}
