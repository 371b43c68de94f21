lifecycle: {
	type:        "trait"
	description: "Gives every container of the workload hooks that run after it starts and before it stops."
	attributes:  _podTraitAttributes
}

template: {
	patch: spec: template: spec: containers: [...{
		lifecycle: {
			if parameter.postStart != _|_ {postStart: parameter.postStart}
			if parameter.preStop != _|_ {preStop: parameter.preStop}
		}
	}]

	parameter: {
		// +usage=Runs as soon as the container is created. If it fails, the container is killed
		postStart?: _hook
		// +usage=Runs before the container is told to stop, within the pod's grace period
		preStop?: _hook
	}
}

_hook: close({
	// +usage=Runs a command in the container
	exec?: _execAction
	// +usage=Sends an HTTP GET
	httpGet?: {
		_endpoint

		// +usage=The path to request
		path?: string
		// +usage=The protocol
		scheme: *"HTTP" | "HTTPS"
		_headersParameter
	}
	// +usage=Deprecated: Kubernetes accepts such a hook, but it fails when run
	tcpSocket?: _endpoint
})

_endpoint: {
	// +usage=The container's port
	port: int & >=1 & <=65535
	_hostParameter
}
