// The attributes of a trait that changes the pod template.
_podTraitAttributes: {
	appliesToWorkloads: ["deployments.apps", "statefulsets.apps", "daemonsets.apps", "jobs.batch"]
	podDisruptive: true
}
