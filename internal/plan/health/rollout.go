package health

import (
	"encoding/json"
	"slices"
)

// IsReadyMidRollout reports whether a workload has as many ready pods as it wants, though its rollout is not over.
// That count includes old pods, so a message that gives only the count makes the workload look healthy.
func IsReadyMidRollout(workload json.RawMessage) bool {
	w, ok := parseWorkload(workload)
	if !ok || !w.rollsOut() {
		return false
	}
	pods := w.pods()
	rolledOut := w.isObserved() && pods.updated >= pods.wanted && pods.existing <= pods.wanted
	return pods.ready >= pods.wanted && !rolledOut
}

// IsStillRollingOut reports whether two versions of a workload's status are both of a rollout that is not over, so that only
// its progress differs.
func IsStillRollingOut(before, after json.RawMessage) bool {
	updated, isWorkload := parseWorkload(after)
	if !isWorkload || !updated.isRollingOut() {
		return false
	}
	old, isWorkload := parseWorkload(before)
	return isWorkload && old.isObserved() == updated.isObserved() && old.isRollingOut()
}

func (w *workload) isRollingOut() bool {
	pods := w.pods()
	return w.rollsOut() && (!w.isObserved() || pods != podCounts{pods.wanted, pods.wanted, pods.wanted, pods.wanted})
}

func (w *workload) rollsOut() bool {
	return slices.Contains([]string{kindDeployment, kindStatefulSet, kindDaemonSet}, w.Kind)
}
