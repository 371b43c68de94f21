_probe: close({
	// +usage=Passes when a command in the container exits with 0
	exec?: {
		// +usage=The program and its arguments; no shell is involved
		command: [...string]
	}
	// +usage=Passes when an HTTP GET is answered with a status from 200 to 399
	httpGet?: {
		// +usage=The path to request
		path: string
		// +usage=The container's port to ask
		port: int
		// +usage=Headers to send
		httpHeaders?: [...{
			name:  string
			value: string
		}]
		_moreHTTPGetParameters
	}
	// +usage=Passes when a TCP connection can be opened
	tcpSocket?: {
		// +usage=The container's port to connect to
		port: int
	}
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
})

// For a definition to override.
_moreHTTPGetParameters: {}
