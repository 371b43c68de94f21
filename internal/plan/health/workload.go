package health

import (
	"encoding/json"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// workloadKinds are the kinds that run pods and whose controllers every cluster has, by apiVersion.
var workloadKinds = map[string]sets.Set[string]{
	"apps/v1":  sets.New("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"),
	"batch/v1": sets.New("Job"),
	"v1":       sets.New("Pod", "ReplicationController"),
}

// workload holds the fields that health depends on, for any of workloadKinds.
type workload struct {
	Kind     string
	Metadata struct {
		Name       string
		Generation int64
	}
	Status struct {
		ObservedGeneration int64
		Conditions         []condition
		// These are a Pod's.
		Phase           corev1.PodPhase
		Reason, Message string
	}
}

type condition struct {
	Type            string
	Status          corev1.ConditionStatus
	Reason, Message string
}

// parseWorkload reports false for an object that is no workload. It reads such an object only as far as its kind.
func parseWorkload(object json.RawMessage) (*workload, bool) {
	if !workloadKinds[gjson.GetBytes(object, "apiVersion").Str].Has(gjson.GetBytes(object, "kind").Str) {
		return nil, false
	}
	var w workload
	if err := json.Unmarshal(object, &w); err != nil {
		return nil, false
	}
	return &w, true
}

// isObserved reports whether the status is that of the current spec.
func (w *workload) isObserved() bool {
	return w.Status.ObservedGeneration >= w.Metadata.Generation
}
