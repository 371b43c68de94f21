"cron-task": {
	type:        "component"
	description: "A container that runs to completion on a schedule: a CronJob."
	attributes: workload: type: "autodetects.core.oam.dev"
}

template: {
	output: {
		apiVersion: [if _minorVersion < 25 {"batch/v1beta1"}, "batch/v1"][0]
		kind: "CronJob"
		spec: {
			schedule:                   parameter.schedule
			suspend:                    parameter.suspend
			concurrencyPolicy:          parameter.concurrencyPolicy
			successfulJobsHistoryLimit: parameter.successfulJobsHistoryLimit
			failedJobsHistoryLimit:     parameter.failedJobsHistoryLimit
			if parameter.startingDeadlineSeconds != _|_ {startingDeadlineSeconds: parameter.startingDeadlineSeconds}
			jobTemplate: {
				metadata: _podMetadata
				spec: {
					_jobSpec
					template: spec: _hostAliases
					backoffLimit: parameter.backoffLimit
					if parameter.activeDeadlineSeconds != _|_ {activeDeadlineSeconds: parameter.activeDeadlineSeconds}
					if parameter.ttlSecondsAfterFinished != _|_ {ttlSecondsAfterFinished: parameter.ttlSecondsAfterFinished}
				}
			}
		}
	}

	parameter: {
		// +usage=When to run, in cron format, such as "0 3 * * *"
		schedule: string
		// +usage=Whether to start no further runs
		suspend: *false | bool
		// +usage=What to do when a run is due while the last goes on: run both, skip the new one, or stop the old one
		concurrencyPolicy: *"Allow" | "Forbid" | "Replace"
		// +usage=Seconds by which a run may start late before it is skipped
		startingDeadlineSeconds?: int
		// +usage=How many successful Jobs to keep
		successfulJobsHistoryLimit: *3 | int
		// +usage=How many failed Jobs to keep
		failedJobsHistoryLimit: *1 | int
		// +usage=Retries before a run counts as failed
		backoffLimit: *6 | int
		// +usage=Seconds after which a run is stopped as failed
		activeDeadlineSeconds?: int
		// +usage=Seconds after which a finished Job is deleted
		ttlSecondsAfterFinished?: int

		_jobParameters
		_hostAliasesParameter
	}
}

_moreMountParameters: _subPathParameter
