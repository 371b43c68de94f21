import (
	"strconv"
	"strings"
	"vela/builtin"
	"vela/kube"
)

"restart-workflow": {
	type:        "workflow-step"
	description: "Has the workflow run again at a time, after a delay or periodically. A Job in vela-system sets the Application's restart annotation."
	annotations: category: "Workflow Control"
	labels: _applicationScope
}

template: {
	let given = [for field in ["at", "after", "every"] if parameter[field] != _|_ {field}]

	validateParams: {
		if len(given) != 1 {builtin.#Fail & {$params: message: "Give exactly one of at, after and every"}}
	}

	// The annotation knows no days, so both durations are counted in seconds.
	let seconds = {
		for field in ["after", "every"] if parameter[field] != _|_
		for unit, length in {s: 1, m: 60, h: 3600, d: 86400} if strings.HasSuffix(parameter[field], unit) {
			(field): strconv.Atoi(strings.TrimSuffix(parameter[field], unit)) * length
		}
	}

	// The scripts are constant. The name, the namespace and the value reach them as arguments.
	let annotate = #"kubectl annotate application "$1" --namespace "$2" --overwrite "app.oam.dev/restart-workflow=$when""#
	let plan = [
		if parameter.at != _|_ {script: "when=$3", argument: parameter.at},
		if parameter.every != _|_ {script: "when=$3", argument: "\(seconds.every)s"},
		if parameter.after != _|_ {script: "now=`date +%s` && when=`date -u -d @$((now + $3)) +%Y-%m-%dT%H:%M:%SZ`", argument: "\(seconds.after)"},
		{script: "false", argument: ""},
	][0]

	job: kube.#Apply & {
		$params: value: {apiVersion: "batch/v1", kind: "Job"}
		$params: value: metadata: {name: "\(context.name)-restart-workflow-\(context.stepSessionID)", namespace: "vela-system"}
		$params: value: spec: backoffLimit: 3
		$params: value: spec: template: spec: {
			restartPolicy:      "Never"
			serviceAccountName: "kubevela-vela-core"
			containers: [{
				name:  "kubectl-annotate"
				image: "bitnami/kubectl:latest"
				command: ["/bin/sh", "-c"]
				args: ["\(plan.script) && \(annotate)", "sh", context.name, context.namespace, plan.argument]
			}]
		}
	}

	_awaitJob

	parameter: {
		// +usage=A time in RFC 3339, such as 2030-01-31T02:00:00Z
		at?: string & =~"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\\.[0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2})$"
		// +usage=A delay from now: a whole number and s, m, h or d
		after?: string & =~"^[0-9]+(s|m|h|d)$"
		// +usage=A period from the end of each run, written as a delay is
		every?: string & =~"^[0-9]+(s|m|h|d)$"
	}
}
