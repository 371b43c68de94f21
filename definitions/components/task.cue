task: {
	type:        "component"
	description: "A container that runs once, to completion: a Job named APPLICATION-COMPONENT."
	attributes: {
		workload: {
			definition: {apiVersion: "batch/v1", kind: "Job"}
			type: "jobs.batch"
		}
		status: {
			healthPolicy: {
				isHealth: (_succeeded) >= (*context.output.spec.completions | 1)
			}
			customStatus: {
				let active = *context.output.status.active | 0
				let failed = *context.output.status.failed | 0
				message: "Active/Failed/Succeeded:\(active)/\(failed)/\(_succeeded)"
			}
		}
	}
}

template: {
	output: {
		apiVersion: "batch/v1"
		kind:       "Job"
		metadata: name: "\(context.appName)-\(context.name)"
		spec: _jobSpec
	}

	parameter: _jobParameters
}

_succeeded: *context.output.status.succeeded | 0

// A task has only the flat list of volumes.
_volumeParameters: {
	// +usage=Volumes to mount
	volumes?: [..._flatVolume]
}

_containerMounts: {
	if parameter.volumes != _|_ {volumeMounts: _flatMounts}
}

_podVolumes: {
	if parameter.volumes != _|_ {volumes: _flatVolumes}
}
