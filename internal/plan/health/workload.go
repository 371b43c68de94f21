package health

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	kindDeployment            = "Deployment"
	kindStatefulSet           = "StatefulSet"
	kindDaemonSet             = "DaemonSet"
	kindReplicaSet            = "ReplicaSet"
	kindReplicationController = "ReplicationController"
	kindJob                   = "Job"
	kindPod                   = "Pod"
)

// workloadKinds are the kinds that run pods and whose controllers every cluster has, by apiVersion. Waiting for any other kind
// could last for ever: a custom resource may have no controller, and a claim may not bind until a later step adds its pod.
var workloadKinds = map[string]sets.Set[string]{
	"apps/v1":  sets.New(kindDeployment, kindStatefulSet, kindDaemonSet, kindReplicaSet),
	"batch/v1": sets.New(kindJob),
	"v1":       sets.New(kindPod, kindReplicationController),
}

// workloadFields is a gjson query for what type workload has. Decoding a pod template only to skip it costs several times as much.
const workloadFields = `{kind,"metadata":metadata.{name,generation,annotations},"spec":spec.{replicas,paused,suspend,updateStrategy},status}`

// workload holds the fields that health depends on, for any of workloadKinds.
type workload struct {
	Kind     string
	Metadata struct {
		Name        string
		Generation  int64
		Annotations map[string]string
	}
	Spec struct {
		Replicas        int64
		Paused, Suspend bool
		UpdateStrategy  struct{ Type string }
	}
	Status struct {
		ObservedGeneration int64
		Conditions         []condition

		Replicas, ReadyReplicas, UpdatedReplicas int64
		// These are a DaemonSet's.
		DesiredNumberScheduled, CurrentNumberScheduled, NumberReady, UpdatedNumberScheduled int64
		// These are a Job's.
		Active, Succeeded int64
		// These are a Pod's.
		Phase           corev1.PodPhase
		Reason, Message string
	}

	source json.RawMessage
}

type condition struct {
	Type            string
	Status          corev1.ConditionStatus
	Reason, Message string
}

// podCounts are a workload's numbers of pods.
type podCounts struct{ wanted, existing, ready, updated int64 }

// parseWorkload reports false for an object that is no workload. It reads such an object only as far as its kind.
func parseWorkload(object json.RawMessage) (*workload, bool) {
	if startsWithData(object) || !workloadKinds[gjson.GetBytes(object, "apiVersion").Str].Has(gjson.GetBytes(object, "kind").Str) {
		return nil, false
	}
	w := &workload{source: object}
	if err := json.Unmarshal([]byte(gjson.GetBytes(object, workloadFields).Raw), w); err != nil {
		return nil, false
	}
	return w, true
}

// startsWithData recognises a ConfigMap or Secret by its first bytes. Neither has a status. The fields of a live object are
// sorted by name, so reading its kind would mean scanning all of its data first.
func startsWithData(object json.RawMessage) bool {
	return bytes.HasPrefix(object, []byte(`{"apiVersion":"v1","data":`)) || bytes.HasPrefix(object, []byte(`{"apiVersion":"v1","binaryData":`))
}

// isObserved reports whether the status is that of the current spec. Jobs and Pods need not say which generation theirs is for.
func (w *workload) isObserved() bool {
	return w.Kind == kindJob || w.Kind == kindPod || w.Status.ObservedGeneration >= w.Metadata.Generation
}

// pods returns zeros for a Job or a Pod.
func (w *workload) pods() podCounts {
	status := &w.Status
	if w.Kind == kindDaemonSet {
		return podCounts{status.DesiredNumberScheduled, status.CurrentNumberScheduled, status.NumberReady, status.UpdatedNumberScheduled}
	}
	return podCounts{w.Spec.Replicas, status.Replicas, status.ReadyReplicas, status.UpdatedReplicas}
}

// condition returns the zero value if the workload has no condition of that type.
func (w *workload) condition(conditionType string) condition {
	for _, c := range w.Status.Conditions {
		if c.Type == conditionType {
			return c
		}
	}
	return condition{}
}
