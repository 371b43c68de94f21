waves: {
	type:        "policy"
	description: "Takes a deploy step over its clusters in waves, each of which must be healthy before the next starts."
}

template: {
	// Mizzen never renders this. vela-core does not know the policy, and fails an Application whose policy makes no object.
	output: {
		apiVersion: "v1"
		kind:       "ConfigMap"
		metadata: name: "\(context.appName)-waves-policy"
		data: note:     "The waves policy has no effect under this controller."
	}

	parameter: {
		// +usage=The waves, in order. The clusters that none of them takes form a last one
		waves: [...{
			// +usage=What status calls the wave
			name?: string
			// +usage=The labels of its clusters
			clusterLabelSelector?: [string]: string
			// +usage=How many clusters have the release after this wave, as a count or a percentage such as 25%
			upTo?: int | string
			// +usage=How long all must be healthy before the next wave starts, such as 10m
			soak?: string
			// +usage=Whether the wave starts only after someone resumes the workflow
			approval: *false | bool
		}]
		// +usage=How many clusters may fail before the step does, as a count or a percentage
		maxFailures: *0 | int | string
		// +usage=How long a wave may wait for health before its unhealthy clusters count as failed
		timeout: *"10m" | string
	}
}
