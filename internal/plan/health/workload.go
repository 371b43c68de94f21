package health

import (
	"bytes"
	"encoding/json"
	"strings"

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

// workload holds the fields that health depends on, for any of workloadKinds.
type workload struct {
	Kind     string
	Metadata struct {
		Name       string
		Generation int64
		// IsExempt says that it has annotationDisableHealthCheck.
		IsExempt bool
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
	// It is read at each event and each health check, so the pod template is passed over once and never decoded.
	w := &workload{source: object}
	for name, value := range gjson.ParseBytes(object).ForEach {
		switch name.Str {
		case "kind":
			w.Kind = value.Str
		case "metadata":
			w.readMetadata(value)
		case "spec":
			w.readSpec(value)
		case "status":
			w.readStatus(value)
		}
	}
	return w, true
}

func (w *workload) readMetadata(metadata gjson.Result) {
	for name, value := range metadata.ForEach {
		switch name.Str {
		case "name":
			w.Metadata.Name = value.Str
		case "generation":
			w.Metadata.Generation = value.Int()
		case "annotations":
			w.Metadata.IsExempt = value.Get(gjson.Escape(annotationDisableHealthCheck)).Exists()
		}
	}
}

func (w *workload) readSpec(spec gjson.Result) {
	for name, value := range spec.ForEach {
		switch name.Str {
		case "replicas":
			w.Spec.Replicas = value.Int()
		case "paused":
			w.Spec.Paused = value.Bool()
		case "suspend":
			w.Spec.Suspend = value.Bool()
		case "updateStrategy":
			w.Spec.UpdateStrategy.Type = value.Get("type").Str
		}
	}
}

func (w *workload) readStatus(status gjson.Result) {
	s := &w.Status
	counts := map[string]*int64{
		"observedGeneration": &s.ObservedGeneration, "replicas": &s.Replicas, "readyReplicas": &s.ReadyReplicas, "updatedReplicas": &s.UpdatedReplicas,
		"desiredNumberScheduled": &s.DesiredNumberScheduled, "currentNumberScheduled": &s.CurrentNumberScheduled,
		"numberReady": &s.NumberReady, "updatedNumberScheduled": &s.UpdatedNumberScheduled, "active": &s.Active, "succeeded": &s.Succeeded,
	}
	for name, value := range status.ForEach {
		switch name.Str {
		case "conditions":
			for _, c := range value.Array() {
				s.Conditions = append(s.Conditions, condition{
					Type: textOf(c, "type"), Status: corev1.ConditionStatus(c.Get("status").Str), Reason: textOf(c, "reason"), Message: c.Get("message").Str,
				})
			}
		case "phase":
			s.Phase = corev1.PodPhase(value.Str)
		case "reason":
			s.Reason = strings.Clone(value.Str)
		case "message":
			s.Message = value.Str
		default:
			if into := counts[name.Str]; into != nil {
				*into = value.Int()
			}
		}
	}
}

// textOf returns a copy, which status can keep without keeping the whole object.
func textOf(object gjson.Result, name string) string { return strings.Clone(object.Get(name).Str) }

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
