package health

import (
	"encoding/json"
	"slices"
)

// IsReadyMidRollout reports whether a workload has as many ready pods as it wants, though its rollout is not over.
// That count includes old pods, so a message that gives only the count makes the workload look healthy.
func IsReadyMidRollout(workload json.RawMessage) bool {
	w, ok := parseWorkload(workload)
	if !ok || !slices.Contains([]string{kindDeployment, kindStatefulSet, kindDaemonSet}, w.Kind) {
		return false
	}
	pods := w.pods()
	rolledOut := w.isObserved() && pods.updated >= pods.wanted && pods.existing <= pods.wanted
	return pods.ready >= pods.wanted && !rolledOut
}
