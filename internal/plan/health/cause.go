package health

import (
	"cmp"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// progressDeadlineExceeded is the reason of a Deployment's Progressing condition once its rollout has timed out.
const progressDeadlineExceeded = "ProgressDeadlineExceeded"

// Cause returns a workload's own account of why it is unhealthy, as "Reason: message", or "" if it gives none or the object is
// no workload. With sensitive it returns only the reason, because controllers quote the spec in their messages.
//
// StatefulSets, DaemonSets and Jobs report a pod that cannot be created only in an event, so they give no cause for that.
func Cause(workload json.RawMessage, sensitive bool) string {
	w, ok := parseWorkload(workload)
	if !ok {
		return ""
	}
	failure, found := w.failure()
	if !found {
		return ""
	}
	reason := cmp.Or(failure.Reason, failure.Type)
	if sensitive || failure.Message == "" {
		return reason
	}
	return reason + ": " + failure.Message
}

// failure returns the condition in which the workload's controller explains a failure. ReplicaFailure comes first, because
// it still names the cause after the rollout has timed out.
func (w *workload) failure() (condition, bool) {
	if c := w.condition(string(appsv1.DeploymentReplicaFailure)); c.Status == corev1.ConditionTrue {
		return c, true
	}
	// After an edit, the time-out is that of the previous rollout until the controller has seen the new generation.
	if c := w.condition(string(appsv1.DeploymentProgressing)); c.Reason == progressDeadlineExceeded && w.isObserved() {
		return c, true
	}
	for _, failed := range []batchv1.JobConditionType{batchv1.JobFailed, batchv1.JobFailureTarget} {
		if c := w.condition(string(failed)); c.Status == corev1.ConditionTrue {
			return c, true
		}
	}
	if w.Status.Phase == corev1.PodFailed {
		return condition{Type: string(corev1.PodFailed), Reason: w.Status.Reason, Message: w.Status.Message}, true
	}
	return condition{}, false
}
