package external

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

// fieldManager is not the Application controller's, which would take the finalizer for a field of its own and remove it.
const fieldManager = "mizzen-external"

// Installation is one Mizzen among those that may share a cluster.
type Installation struct {
	// Namespace may be empty. The installation then marks nothing as its own.
	Namespace string
	Client    client.Client
	Events    record.EventRecorder
}

// NewInstallation names the source of its events after a kind.
func NewInstallation(mgr ctrl.Manager, namespace, kind string) Installation {
	return Installation{
		Namespace: namespace, Client: client.WithFieldOwner(mgr.GetClient(), fieldManager),
		Events: mgr.GetEventRecorderFor(kind), //nolint:staticcheck // The newer API needs other rights.
	}
}

// Owns reports whether an object is this installation's to work on. An object that no installation has claimed is annotated first,
// and that update starts the reconcile that works on it.
func (i Installation) Owns(ctx context.Context, object client.Object) (bool, error) {
	switch owner := object.GetAnnotations()[extensions.AnnotationOperatorNamespace]; owner {
	case i.Namespace:
		return true, nil
	case "":
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{extensions.AnnotationOperatorNamespace: i.Namespace}))
		return false, i.Client.Update(ctx, object)
	default:
		i.Events.Eventf(object, corev1.EventTypeWarning, "Overlap",
			"The installation in namespace %q looks after this object, so the one in %q leaves it alone", owner, i.Namespace)
		return false, nil
	}
}

// Edited lets through the updates that users make. A controller's own status writes are filtered out, or they would cut its back-off short.
var Edited = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	old, recent := e.ObjectOld, e.ObjectNew
	specChanged := old.GetGeneration() != recent.GetGeneration() || old.GetUID() != recent.GetUID()
	metadataChanged := !maps.Equal(old.GetAnnotations(), recent.GetAnnotations()) || !maps.Equal(old.GetLabels(), recent.GetLabels())
	deletionBegan := !old.GetDeletionTimestamp().Equal(recent.GetDeletionTimestamp())
	return specChanged || metadataChanged || deletionBegan
}}

// IsPaused reports whether an object has the annotation that stops all work on it.
func IsPaused(object client.Object) bool {
	_, paused := object.GetAnnotations()[extensions.AnnotationPaused]
	return paused
}

// PolicyOf returns an object's reconcile policy. It refuses an unknown value, since a wrong guess could delete the outside resource.
func PolicyOf(object client.Object) (extensions.ReconcilePolicy, error) {
	switch policy := extensions.ReconcilePolicy(object.GetAnnotations()[extensions.AnnotationReconcilePolicy]); policy {
	case "":
		return extensions.PolicyManage, nil
	case extensions.PolicyManage, extensions.PolicySkip, extensions.PolicyDetachOnDelete:
		return policy, nil
	default:
		return "", Invalid(extensions.ReasonInvalidPolicy, "the annotation %s is %q; use manage, skip or detach-on-delete",
			extensions.AnnotationReconcilePolicy, policy)
	}
}
