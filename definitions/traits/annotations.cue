annotations: {
	type:        "trait"
	description: "Sets annotations on the workload and on its Jobs and pods. A value of null removes an annotation."
	attributes:  _anyWorkloadAttributes
}

template: {
	// +patchStrategy=jsonMergePatch
	patch: {
		_annotated
		if context.output.spec.template != _|_ {spec: template: _annotated}
		if context.output.spec.jobTemplate != _|_ {spec: jobTemplate: _annotated}
		if context.output.spec.jobTemplate.spec.template != _|_ {spec: jobTemplate: spec: template: _annotated}
	}

	parameter: [string]: string | null
}

_annotated: {metadata: annotations: parameter}
