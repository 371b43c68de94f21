package application

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// orphansObjects reports whether the Application's deletion is to leave its objects. revisions must have been read from the
// server, and after the Application.
//
// For kubectl delete --cascade=orphan the API server adds a finalizer, which Kubernetes' garbage collector removes within moments,
// whether or not this controller is up. Before that it takes the owner reference off the revisions, and that trace lasts.
func orphansObjects(app *v1beta1.Application, revisions []*v1beta1.ApplicationRevision) bool {
	if slices.Contains(app.Finalizers, oam.FinalizerOrphan) || hasOrphanFinalizer(app) {
		return true
	}
	latest := app.Status.LatestRevision
	return latest != nil && slices.ContainsFunc(revisions, func(r *v1beta1.ApplicationRevision) bool {
		return r.Name == latest.Name && len(r.OwnerReferences) == 0
	})
}

func hasOrphanFinalizer(app *v1beta1.Application) bool {
	return slices.Contains(app.Finalizers, metav1.FinalizerOrphanDependents)
}

// noteOrphanFinalizer is called for each event, since the finalizer may be gone by the next reconcile, and there may be no revision.
func (r *reconciler) noteOrphanFinalizer(app *v1beta1.Application) {
	if app.DeletionTimestamp != nil && hasOrphanFinalizer(app) {
		r.memories.get(app).sawOrphanFinalizer.Store(true)
	}
}
