package health

import (
	"cmp"
	"encoding/json"
	"slices"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// annotationDisableHealthCheck exempts a workload from the checks in this file, whatever its value. The name is KubeVela's.
const annotationDisableHealthCheck = "app.oam.dev/disable-health-check"

// readiness sums up the workloads among some objects. Status snippets see it as context.workloads.
type readiness struct {
	// Ready is true if every workload is ready, or there is none.
	Ready bool `json:"ready"`
	// Failing is true if the controller of some workload reports trouble. A workload without a status is neither ready nor failing.
	Failing bool `json:"failing"`
	// Message names one workload that is not ready, a failing one if there is any. It has no counts, because each change of the
	// message is a write to the Application's status.
	Message string `json:"message"`
}

func readinessOf(objects []Object) readiness {
	var workloads []*workload
	for _, o := range objects {
		if w, ok := parseWorkload(o.JSON); ok && !w.Metadata.IsExempt {
			workloads = append(workloads, w)
		}
	}
	// The message must not depend on the order in which the caller lists the objects.
	slices.SortFunc(workloads, func(a, b *workload) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Metadata.Name, b.Metadata.Name))
	})
	for _, w := range workloads {
		if trouble := w.trouble(); trouble != "" {
			return readiness{Failing: true, Message: w.Kind + " " + w.Metadata.Name + " " + trouble}
		}
	}
	for _, w := range workloads {
		if !w.isReady() {
			return readiness{Message: w.Kind + " " + w.Metadata.Name + " is not ready"}
		}
	}
	return readiness{Ready: true}
}

// IsUnreadyWorkload reports whether an object is a workload that is failing, or has not finished its rollout.
func IsUnreadyWorkload(object json.RawMessage) bool {
	return !readinessOf([]Object{{JSON: object}}).Ready
}

// trouble describes what the workload's controller reports to be wrong, as the rest of a sentence, or returns "".
func (w *workload) trouble() string {
	if failure, found := w.failure(); found {
		switch failure.Type {
		case string(appsv1.DeploymentReplicaFailure):
			return "cannot create or delete its pods"
		case string(appsv1.DeploymentProgressing):
			return "has exceeded its progress deadline"
		default:
			return "has failed"
		}
	}
	if w.Kind == kindPod {
		return w.podTrouble()
	}
	pods := w.pods()
	// A status from before a scale-up from zero says nothing about the pods that are wanted now.
	reported := w.isObserved() || pods.existing > 0
	switch {
	case reported && pods.wanted > 0 && pods.ready == 0:
		return "has no ready pod"
	case w.condition(string(appsv1.DeploymentAvailable)).Status == corev1.ConditionFalse:
		return "is not available"
	default:
		return ""
	}
}

func (w *workload) podTrouble() string {
	switch {
	case w.Status.Phase == corev1.PodSucceeded:
		return ""
	case w.condition(string(corev1.PodScheduled)).Reason == corev1.PodReasonUnschedulable:
		return "cannot be scheduled"
	case w.condition(string(corev1.PodReady)).Status == corev1.ConditionFalse:
		return "is not ready"
	default:
		return ""
	}
}

// isReady reports whether a workload that is in no trouble has finished its rollout, by the rules of kstatus.
func (w *workload) isReady() bool {
	switch {
	case !w.isObserved():
		return false
	case w.awaitsManualAction():
		return true
	case w.Kind == kindJob && w.Status.Active+w.Status.Succeeded > 0:
		return true // kstatus asks only that a Job has started
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(w.source); err != nil {
		return false
	}
	if w.Kind == kindReplicationController {
		// kstatus has no rule for this kind, whose status has the same fields as a ReplicaSet's.
		object.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(kindReplicaSet))
	}
	if w.Kind == kindDeployment && len(w.Status.Conditions) == 0 {
		// A controller that sums up copies in other clusters may report counts alone, and kstatus would wait for conditions for ever.
		pods := w.pods()
		return pods == podCounts{pods.wanted, pods.wanted, pods.wanted, pods.wanted}
	}
	result, err := kstatus.Compute(object)
	return err == nil && result.Status == kstatus.CurrentStatus
}

// awaitsManualAction reports whether the spec leaves the rollout to a person or another controller, so that it does not end by itself.
func (w *workload) awaitsManualAction() bool {
	return w.Spec.Paused || w.Spec.Suspend || w.Spec.UpdateStrategy.Type == string(appsv1.OnDeleteDaemonSetStrategyType)
}
