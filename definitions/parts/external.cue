// The label keeps the object in the hub cluster, wherever the Application is delivered.
_externalMetadata: {
	labels: "app.oam.dev/cluster": "local"
	if parameter.policy != _|_ {annotations: "extensions.mizzen.dev/reconcile-policy": parameter.policy}
}

_externalParameters: {
	// +usage=The name of an ExternalProvider
	provider: string
	// +usage=manage by default; skip only reads, and detach-on-delete leaves what was made when the component goes
	policy?: "manage" | "skip" | "detach-on-delete"
}

// These kinds have one condition. One that is about an earlier generation says nothing.
_currentConditions: [for c in *context.output.status.conditions | [] if (*c.observedGeneration | 0) == context.output.metadata.generation {c}]

_conditionMessages: [for c in _currentConditions {
	if c.message != _|_ {"\(c.reason): \(c.message)"}
	if c.message == _|_ {c.reason}
}]
