// The main container of a component, and its parameters. A sidecar has the smaller set.

_programParameters: {
	// +usage=The container image, with its tag or digest
	// +short=i
	image: string
	// +usage=The command to run, in place of the image's entry point
	cmd?: [...string]
	// +usage=Environment variables
	env?: [..._envVariable]
}

_processParameters: {
	_programParameters

	// +usage=A check that restarts the container when it fails
	livenessProbe?: _probe
	// +usage=A check that keeps traffic away from the pod while it fails
	readinessProbe?: _probe
}

_process: {
	image: parameter.image
	if parameter.cmd != _|_ {command: parameter.cmd}
	if parameter.env != _|_ {env: parameter.env}
	if parameter.livenessProbe != _|_ {livenessProbe: parameter.livenessProbe}
	if parameter.readinessProbe != _|_ {readinessProbe: parameter.readinessProbe}
}

_podParameters: {
	_processParameters

	// +usage=Names of the Secrets that give access to the image's registry
	imagePullSecrets?: [...string]
	// +usage=CPU to reserve, such as "0.5" or "500m"; by default also the limit
	cpu?: string
	// +usage=Memory to reserve, such as "256Mi"; by default also the limit
	memory?: string

	_volumeParameters
}

_mainContainer: {
	name: context.name
	_process
	if parameter.imagePullPolicy != _|_ {imagePullPolicy: parameter.imagePullPolicy}
	if parameter.cpu != _|_ {
		resources: requests: cpu: parameter.cpu
		resources: limits: cpu:   _cpuLimit
	}
	if parameter.memory != _|_ {
		resources: requests: memory: parameter.memory
		resources: limits: memory:   _memoryLimit
	}
	_containerMounts
}

_podSpec: {
	if parameter.imagePullSecrets != _|_ {
		imagePullSecrets: [for secret in parameter.imagePullSecrets {name: secret}]
	}
	_podVolumes
}

// The labels that select a component's pods.
_podSelector: {"app.oam.dev/component": context.name}

_podLabels: {
	"app.oam.dev/name": context.appName
	_podSelector
}

// A definition with limits of its own overrides these.
_cpuLimit:    parameter.cpu
_memoryLimit: parameter.memory

_pullPolicyParameter: {
	// +usage=When to pull the image
	imagePullPolicy?: "Always" | "Never" | "IfNotPresent"
}

_argsParameter: {
	// +usage=Arguments to the command
	args?: [...string]
}

_args: {
	if parameter.args != _|_ {args: parameter.args}
}

_podMetadataParameters: {
	// +usage=Labels for the pods
	labels?: [string]: string
	// +usage=Annotations for the pods
	annotations?: [string]: string
}

_podMetadata: {
	labels: {
		if parameter.labels != _|_ {parameter.labels}
		_podLabels
	}
	if parameter.annotations != _|_ {annotations: parameter.annotations}
}

_hostAliasesParameter: {
	// +usage=Lines to add to the pods' hosts file
	hostAliases?: [..._hostAlias]
}

_hostAlias: {
	// +usage=The address
	ip: string
	// +usage=The names that resolve to it
	hostnames: [...string]
}

_hostAliases: {
	if parameter.hostAliases != _|_ {hostAliases: parameter.hostAliases}
}
