package health_test

import (
	"fmt"
	"testing"

	"mizzen.dev/mizzen/internal/plan/health"
)

func TestIsReadyMidRollout(t *testing.T) {
	for _, tc := range []struct {
		name, kind, status string
		want               bool
	}{
		{"the edit is not seen yet", "Deployment", `"observedGeneration":1,"replicas":2,"readyReplicas":2,"updatedReplicas":2`, true},
		{"an old pod is left", "Deployment", `"observedGeneration":2,"replicas":3,"readyReplicas":2,"updatedReplicas":2`, true},
		{"a pod is not replaced yet", "StatefulSet", `"observedGeneration":2,"replicas":2,"readyReplicas":2,"updatedReplicas":1`, true},
		{"a node has the old pod", "DaemonSet", `"observedGeneration":2,"desiredNumberScheduled":3,"numberReady":3,"updatedNumberScheduled":2`, true},
		{"a node's pod is not ready", "DaemonSet", `"observedGeneration":2,"desiredNumberScheduled":3,"numberReady":2`, false},
		{"too few are ready", "Deployment", `"observedGeneration":2,"replicas":2,"readyReplicas":1,"updatedReplicas":1`, false},
		{"it is over", "Deployment", `"observedGeneration":2,"replicas":2,"readyReplicas":2,"updatedReplicas":2`, false},
		{"the kind has no rollout", "ReplicaSet", `"observedGeneration":2,"replicas":2,"readyReplicas":2`, false},
	} {
		workload := fmt.Appendf(nil, `{"apiVersion":"apps/v1","kind":%q,"metadata":{"generation":2},"spec":{"replicas":2},"status":{%s}}`, tc.kind, tc.status)
		if got := health.IsReadyMidRollout(workload); got != tc.want {
			t.Errorf("%s: got %t, want %t", tc.name, got, tc.want)
		}
	}
}
