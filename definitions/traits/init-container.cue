"init-container": {
	type:        "trait"
	description: "Adds a container that runs before the others, and a scratch volume that it shares with the main container."
	attributes:  _podTraitAttributes
}

template: {
	patch: spec: template: spec: {
		// +patchKey=name
		initContainers: [{
			name:            parameter.name
			image:           parameter.image
			imagePullPolicy: parameter.imagePullPolicy
			if parameter.cmd != _|_ {command: parameter.cmd}
			if parameter.env != _|_ {env: parameter.env}
			_args
			volumeMounts: [{name: parameter.mountName, mountPath: parameter.initMountPath}, for m in parameter.extraVolumeMounts {m}]
		}]
		// +patchKey=name
		containers: [{
			name: _mainContainerName
			// +patchKey=mountPath
			volumeMounts: [{name: parameter.mountName, mountPath: parameter.appMountPath}]
		}]
		// A key that is still a default would not merge, so the name is settled as text.
		// +patchKey=name
		volumes: [{name: "\(parameter.mountName)", emptyDir: {}}]
	}

	parameter: {
		// +usage=The container's name
		name: string
		_programParameters
		_argsParameter

		// +usage=When to pull the image
		imagePullPolicy: *"IfNotPresent" | "Always" | "Never"
		// +usage=The name of the shared volume
		mountName: *"workdir" | string
		// +usage=Where this container mounts the shared volume
		initMountPath: string
		// +usage=Where the main container mounts it
		appMountPath: string
		// +usage=Other volumes of the pod to mount in this container
		extraVolumeMounts: [..._mountPoint]
	}
}
