labels: {
	type:        "trait"
	description: "Sets labels on the workload and on its pods. A value of null removes a label."
	attributes:  _anyWorkloadAttributes
}

template: {
	// +patchStrategy=jsonMergePatch
	patch: {
		metadata: labels: parameter
		if context.output.spec.template != _|_ {
			spec: template: metadata: labels: parameter
		}
	}

	parameter: [string]: string | null
}
