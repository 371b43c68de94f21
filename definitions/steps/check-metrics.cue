import (
	"vela/builtin"
	"vela/metrics"
)

"check-metrics": {
	type:        "workflow-step"
	description: "Waits until a Prometheus query has met a condition for some time, and fails if it has not for too long."
	annotations: category: "Application Delivery"
	labels: catalog: "Delivery"
}

template: {
	check: metrics.#PromCheck & {
		$params: {
			for field in ["query", "condition", "metricEndpoint", "duration", "failDuration"] if parameter[field] != _|_ {
				(field): parameter[field]
			}
		}
	}

	let verdict = check.$returns
	let explained = {if verdict.message != _|_ {message: verdict.message}}
	fail: {
		if verdict.failed != _|_ if verdict.failed {builtin.#Fail & {$params: explained}}
	}
	wait: builtin.#ConditionalWait & {$params: explained & {continue: verdict.result}}

	parameter: {
		// +usage=A PromQL query that gives one number
		query: string
		// +usage=What the number must satisfy, such as >=0.95
		condition: string
		// +usage=The address of Prometheus; by default http://prometheus-server.o11y-system.svc:9090
		metricEndpoint?: "http://prometheus-server.o11y-system.svc:9090" | string
		// +usage=How long the condition must hold
		duration?: *"5m" | string
		// +usage=How long it may be broken
		failDuration?: *"2m" | string
	}
}
