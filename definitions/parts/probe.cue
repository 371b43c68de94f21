_probe: close({
	// +usage=Passes when a command in the container exits with 0
	exec?: _execAction
	// +usage=Passes when an HTTP GET is answered with a status from 200 to 399
	httpGet?: {
		// +usage=The path to request
		path: string
		// +usage=The container's port to ask
		port: int
		_headersParameter
		_moreHTTPGetParameters
	}
	// +usage=Passes when a TCP connection can be opened
	tcpSocket?: {
		// +usage=The container's port to connect to
		port: int
	}
	_probeTiming
})

_probeTiming: {
	// +usage=Seconds from the container's start to the first check
	initialDelaySeconds: *0 | int
	// +usage=Seconds between checks
	periodSeconds: *10 | int
	// +usage=Seconds to wait for an answer
	timeoutSeconds: *1 | int
	// +usage=Passes in a row that end a failure
	successThreshold: *1 | int
	// +usage=Failed checks in a row that count as a failure
	failureThreshold: *3 | int
}

_execAction: {
	// +usage=The program and its arguments; no shell is involved
	command: [...string]
}

_headersParameter: {
	// +usage=Headers to send
	httpHeaders?: [...{
		// +usage=The header's name
		name: string
		// +usage=Its value
		value: string
	}]
}

_hostParameter: {
	// +usage=The host to ask, in place of the pod's address
	host?: string
}

_hostAndSchemeParameters: {
	_hostParameter

	// +usage=HTTP or HTTPS
	scheme?: *"HTTP" | string
}

// For a definition to override.
_moreHTTPGetParameters: {}
