resource: {
	type:        "trait"
	description: "Sets the CPU and memory that the workload's first container reserves and may use."
	attributes: {
		appliesToWorkloads: ["deployments.apps", "statefulsets.apps", "daemonsets.apps", "jobs.batch", "cronjobs.batch"]
		podDisruptive: true
	}
}

template: {
	patch: {
		if context.output.spec.template != _|_ {
			spec: template: _podPatch
		}
		if context.output.spec.jobTemplate != _|_ {
			spec: jobTemplate: spec: template: _podPatch
		}
	}

	parameter: {
		// +usage=CPU to reserve and to limit to, such as 0.5 or "500m". Ignored beside requests or limits
		cpu?: _cpu
		// +usage=Memory to reserve and to limit to, such as "256Mi". Ignored beside requests or limits
		memory?: _memory
		// +usage=What to reserve
		requests?: _amounts
		// +usage=The most to use
		limits?: _amounts
	}
}

_cpu:    *1 | number | string
_memory: *"2048Mi" | _byteQuantity

_amounts: {
	// +usage=CPU, such as 0.5 or "500m"
	cpu: _cpu
	// +usage=Memory, such as "256Mi"
	memory: _memory
}

_podPatch: {
	spec: containers: [{
		resources: {
			for side in ["requests", "limits"]
			let short = parameter.requests == _|_ && parameter.limits == _|_
			for amounts in [if short {parameter}, if parameter[side] != _|_ {parameter[side]}] {
				if amounts.cpu != _|_ {
					(side): {
						// +patchStrategy=retainKeys
						cpu: amounts.cpu
					}
				}
				if amounts.memory != _|_ {
					(side): {
						// +patchStrategy=retainKeys
						memory: amounts.memory
					}
				}
			}
		}
	}, ...]
}
