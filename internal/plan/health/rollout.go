package health

import (
	"encoding/json"
	"slices"
)

// IsReadyMidRollout reports whether an apps/v1 workload has as many ready pods as it wants, though its rollout is not over.
// Such a count includes old pods, so by itself it looks like health.
func IsReadyMidRollout(workload json.RawMessage) bool {
	var w struct {
		APIVersion, Kind string
		Metadata         struct{ Generation int64 }
		Spec             struct{ Replicas int64 }
		Status           struct {
			ObservedGeneration                                                                  int64
			Replicas, ReadyReplicas, UpdatedReplicas                                            int64
			DesiredNumberScheduled, CurrentNumberScheduled, NumberReady, UpdatedNumberScheduled int64
		}
	}
	if json.Unmarshal(workload, &w) != nil || w.APIVersion != "apps/v1" || !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, w.Kind) {
		return false
	}
	status := w.Status
	wanted, all, ready, updated := w.Spec.Replicas, status.Replicas, status.ReadyReplicas, status.UpdatedReplicas
	if w.Kind == "DaemonSet" {
		wanted, all, ready, updated = status.DesiredNumberScheduled, status.CurrentNumberScheduled, status.NumberReady, status.UpdatedNumberScheduled
	}
	return ready >= wanted && (status.ObservedGeneration < w.Metadata.Generation || updated < wanted || all > wanted)
}
