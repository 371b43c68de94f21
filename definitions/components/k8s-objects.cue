"k8s-objects": {
	type:        "component"
	description: "Kubernetes manifests, delivered as written. The first one is the workload that traits patch."
	attributes: workload: type: "autodetects.core.oam.dev"
}

template: {
	output: {
		if len(parameter.objects) > 0 {parameter.objects[0]}
	}

	outputs: {
		for i, object in parameter.objects if i > 0 {"objects-\(i)": object}
	}

	errs: [if len(parameter.objects) == 0 {"objects: needs at least one manifest"}]

	parameter: {
		// +usage=The manifests, each with its apiVersion and kind
		objects: [...{}]
	}
}
