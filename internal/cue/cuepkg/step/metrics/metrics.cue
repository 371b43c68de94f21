package metrics

#Verdict: {
	// The condition has held for duration.
	result: bool
	// It has been broken for failDuration.
	failed:   bool
	message?: string
}

// PromCheck compares the one number that a Prometheus query gives with a condition such as ">= 0.95".
#PromCheck: {
	#provider: "metrics"
	#do:       "promCheck"
	$params: {
		metricEndpoint: *"http://prometheus-server.o11y-system.svc:9090" | string
		query:          string
		condition:      string
		duration:       *"5m" | string
		failDuration:   *"2m" | string
	}
	$returns?: #Verdict
	...
}
