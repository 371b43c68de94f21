// The first of the manifests in _manifests is the workload.
_manifestOutputs: {
	output: {
		if len(_manifests) > 0 {_manifests[0]}
	}

	outputs: {
		for i, object in _manifests if i > 0 {"objects-\(i)": object}
	}
}

_manifests: parameter.objects
