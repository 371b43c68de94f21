package fakemember

import (
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/test/testenv"
)

// workloads stands in for a member's Deployment controller and its nodes.
type workloads struct {
	store       *store
	deployments *resource

	// mu is held while a status is written, so that no earlier setting overwrites a later one.
	mu      sync.Mutex
	ready   bool
	stopped bool
}

// SetReady says whether the member's Deployments are ready: those that it has, and those that it will get.
func (m *Member) SetReady(ready bool) {
	w := m.workloads
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ready = ready
	all, _ := w.store.list(selection{target: target{resource: w.deployments}, labels: labels.Everything(), fields: fields.Everything()})
	for _, deployment := range all {
		w.report(deployment.NamespacedName, ready, func(*appsv1.Deployment) bool { return true })
	}
}

// StopReporting leaves the status of the member's Deployments to the test.
func (m *Member) StopReporting() {
	m.workloads.mu.Lock()
	defer m.workloads.mu.Unlock()
	m.workloads.stopped = true
}

// defaultReplicas gives the one default that health depends on.
func defaultReplicas(object client.Object) {
	if deployment, is := object.(*appsv1.Deployment); is && deployment.Spec.Replicas == nil {
		deployment.Spec.Replicas = new(int32(1))
	}
}

// rollOut gives a status to a Deployment whose spec has changed.
func (w *workloads) rollOut(name types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report(name, w.ready, func(d *appsv1.Deployment) bool { return d.Status.ObservedGeneration != d.Generation })
}

// report writes the status of a Deployment, if it exists and isDue is true of it.
func (w *workloads) report(name types.NamespacedName, ready bool, isDue func(*appsv1.Deployment) bool) {
	if w.stopped {
		return
	}
	status := write{target: target{resource: w.deployments, NamespacedName: name, subresource: statusSubresource}, manager: "kube-controller-manager"}
	// It fails only if nothing is due.
	_, _ = w.store.modify(status, func(before *stored, current client.Object) (client.Object, error) {
		deployment := current.(*appsv1.Deployment).DeepCopy()
		if before == nil || !isDue(deployment) {
			return nil, status.notFound()
		}
		deployment.Status = testenv.DeploymentStatus(deployment, ready)
		return status.tracked(current, deployment), nil
	})
}
