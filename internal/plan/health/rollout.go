package health

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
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
// its progress differs. It is asked at each event, and so decodes nothing.
func IsStillRollingOut(before, after json.RawMessage) bool {
	if startsWithData(after) || gjson.GetBytes(after, "apiVersion").Str != appsv1.SchemeGroupVersion.String() {
		return false
	}
	old, updated := countsOf(before), countsOf(after)
	return old.isObserved() == updated.isObserved() && old.isRollingOut() && updated.isRollingOut()
}

// countsOf reads only the kind, the generations and the numbers of pods.
func countsOf(object json.RawMessage) *workload {
	w := &workload{}
	for name, value := range gjson.ParseBytes(object).ForEach {
		switch name.Str {
		case "kind":
			w.Kind = value.Str
		case "metadata":
			w.Metadata.Generation = value.Get("generation").Int()
		case "spec":
			w.Spec.Replicas = value.Get("replicas").Int()
		case "status":
			s := &w.Status
			counts := map[string]*int64{
				"observedGeneration": &s.ObservedGeneration, "replicas": &s.Replicas, "readyReplicas": &s.ReadyReplicas, "updatedReplicas": &s.UpdatedReplicas,
				"desiredNumberScheduled": &s.DesiredNumberScheduled, "currentNumberScheduled": &s.CurrentNumberScheduled,
				"numberReady": &s.NumberReady, "updatedNumberScheduled": &s.UpdatedNumberScheduled,
			}
			for name, count := range value.ForEach {
				if into := counts[name.Str]; into != nil {
					*into = count.Int()
				}
			}
		}
	}
	return w
}

func (w *workload) isRollingOut() bool {
	pods := w.pods()
	return w.rollsOut() && (!w.isObserved() || pods != podCounts{pods.wanted, pods.wanted, pods.wanted, pods.wanted})
}

func (w *workload) rollsOut() bool {
	return slices.Contains([]string{kindDeployment, kindStatefulSet, kindDaemonSet}, w.Kind)
}
