_jobSpec: {
	parallelism: parameter.count
	completions: parameter.count
	template: {
		metadata: _podMetadata
		spec: {
			restartPolicy: parameter.restart
			containers: [_mainContainer]
			_podSpec
		}
	}
}

_jobParameters: {
	_podParameters
	_pullPolicyParameter
	_podMetadataParameters

	// +usage=How many pods run at once; as many must succeed
	// +short=c
	count: *1 | int
	// +usage=What follows a container's failure: Never starts a new pod, OnFailure restarts it in the same one
	restart: *"Never" | string
}
