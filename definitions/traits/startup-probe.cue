"startup-probe": {
	type:        "trait"
	description: "Gives containers a startup probe, which holds back their other probes until it passes."
	attributes:  _podTraitAttributes
}

template: {
	_containerEdits
}

_editsField: "probes"

_edited: {
	startupProbe: {for k, v in e if k != "containerName" {(k): v}}
}

_editParameters: {
	// +usage=Passes when a command in the container exits with 0
	exec?: _execAction
	// +usage=Passes when an HTTP GET is answered with a status from 200 to 399
	httpGet?: {
		_endpoint

		// +usage=The path to request
		path?: string
		// +usage=The protocol
		scheme?: *"HTTP" | "HTTPS"
		_headersParameter
	}
	// +usage=Passes when a TCP connection can be opened
	tcpSocket?: _endpoint
	// +usage=Passes when the gRPC health service reports SERVING
	grpc?: {
		_portParameter

		// +usage=The service to ask about; by default the whole server
		service?: string
	}
	_probeTiming

	// +usage=Seconds that the container gets to stop after the probe fails; by default the pod's setting
	terminationGracePeriodSeconds?: int
}

_portParameter: {
	// +usage=The container's port
	port: int
}

_endpoint: {
	_portParameter
	_hostParameter
}
