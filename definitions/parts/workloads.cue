_podWorkloads: ["deployments.apps", "statefulsets.apps", "daemonsets.apps", "jobs.batch"]
_scalableWorkloads: ["deployments.apps", "statefulsets.apps"]

// The attributes of a trait that changes the pod template.
_podTraitAttributes: {
	appliesToWorkloads: _podWorkloads
	podDisruptive:      true
}

// The attributes of a trait that may change any object.
_anyWorkloadAttributes: {
	appliesToWorkloads: ["*"]
	podDisruptive: true
}

// The label that keeps a definition out of VelaUX's menus.
_hiddenInUIs: {"ui-hidden": "true"}

// The label that keeps a definition out of VelaUX altogether. The description of such a definition says what to use instead.
_deprecated: {deprecated: "true"}

// Puts _podPatch on the pod template, which a CronJob has one level further down.
_patchOfPods: {
	if context.output.spec.jobTemplate == _|_ {spec: template: spec: _podPatch}
	if context.output.spec.jobTemplate != _|_ {spec: jobTemplate: spec: template: spec: _podPatch}
}

// The workload's pod spec as it is before the trait, or an empty one.
_existingPodSpec: [
	if context.output.spec.jobTemplate.spec.template.spec != _|_ {context.output.spec.jobTemplate.spec.template.spec},
	if context.output.spec.template.spec != _|_ {context.output.spec.template.spec},
	{},
][0]

// The cluster's minor version. One that is not known counts as the newest.
_minorVersion: [if context.clusterVersion.minor > 0 {context.clusterVersion.minor}, 999][0]

// The container named after the component, or else the first.
_mainContainerName: [
	if context.output.spec.template.spec.containers != _|_ for c in context.output.spec.template.spec.containers if c.name == context.name {c.name},
	if context.output.spec.template.spec.containers[0].name != _|_ {context.output.spec.template.spec.containers[0].name},
	context.name,
][0]

// vela-core has no context.workloads, so under it these defaults apply and nothing is waited for.
_workloadsReady:   (*context.workloads.ready | true)
_workloadsMessage: (*context.workloads.message | "")
