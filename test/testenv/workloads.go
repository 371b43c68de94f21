package testenv

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ReportWorkloadsReady does the job of the workload controllers, once: the namespace's Deployments, StatefulSets
// and DaemonSets become ready, and its Jobs succeed.
func (e *Env) ReportWorkloadsReady(t testing.TB, namespace string) {
	t.Helper()
	lists := []client.ObjectList{&appsv1.DeploymentList{}, &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{}, &batchv1.JobList{}}
	for _, list := range lists {
		Must(t, e.Client.List(t.Context(), list, client.InNamespace(namespace)))
		Must(t, meta.EachListItem(list, func(item runtime.Object) error {
			before, after := item.(client.Object), item.DeepCopyObject().(client.Object)
			makeReady(after)
			if equality.Semantic.DeepEqual(before, after) {
				return nil
			}
			return client.IgnoreNotFound(e.Client.Status().Patch(t.Context(), after, client.MergeFrom(before)))
		}))
	}
}

func makeReady(workload client.Object) {
	switch w := workload.(type) {
	case *appsv1.Deployment:
		if w.Status.ObservedGeneration != w.Generation {
			w.Status = DeploymentStatus(w, true)
		}
	case *appsv1.StatefulSet:
		n := *w.Spec.Replicas
		w.Status = appsv1.StatefulSetStatus{ObservedGeneration: w.Generation, Replicas: n, CurrentReplicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n}
	case *appsv1.DaemonSet:
		w.Status = appsv1.DaemonSetStatus{
			ObservedGeneration: w.Generation, DesiredNumberScheduled: 1, CurrentNumberScheduled: 1,
			UpdatedNumberScheduled: 1, NumberReady: 1, NumberAvailable: 1,
		}
	case *batchv1.Job:
		w.Status.Succeeded = *w.Spec.Parallelism
	}
}
