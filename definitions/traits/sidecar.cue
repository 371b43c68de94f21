sidecar: {
	type:        "trait"
	description: "Adds a container to the workload's pods."
	attributes:  _podTraitAttributes
}

template: {
	patch: spec: template: spec: {
		// +patchKey=name
		containers: [{
			name: parameter.name
			_process
			_args
			if parameter.ports != _|_ {ports: parameter.ports}
			if parameter.volumes != _|_ {
				volumeMounts: [for v in parameter.volumes {name: v.name, mountPath: v.path}]
			}
		}]
	}

	parameter: {
		// +usage=The container's name
		name: string

		_processParameters
		_argsParameter

		// +usage=Ports that it listens on. No Service is made for them
		ports?: [...close({
			// +usage=The container's port
			containerPort: _portNumber
			_protocolParameter

			// +usage=The port's name
			name?: string
			// +usage=The node's port to bind it to
			hostPort?: _portNumber
		})]
		// +usage=Volumes of the pod to mount in this container too
		volumes?: [...{
			// +usage=The volume's name
			name: string
			// +usage=Where to mount it
			path: string
		}]
	}
}

_moreEnvSources: {
	// +usage=A field of the pod itself
	fieldRef?: {
		// +usage=The field, such as metadata.name
		fieldPath: string
	}
}

_portNumber: int & >=1 & <=65535
