package operators

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

type registrations struct{ *shared }

// Reconcile implements reconcile.Reconciler. A deleted registration stays until its installations are gone, since they need it
// to tell what is in use.
func (r registrations) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	ctx = external.WithController(ctx, registrationName)
	all, err := r.index.All(ctx)
	object := all.Named(request.Name).DeepCopy()
	if object == nil {
		return ctrl.Result{}, err
	}
	if object.DeletionTimestamp != nil {
		return external.Result(resync, r.removeFinalizer(ctx, object))
	}
	if controllerutil.AddFinalizer(object, extensions.Finalizer) {
		if err := r.Client.Update(ctx, object); err != nil {
			return external.Result(0, err)
		}
	}
	stored, refusal := object.Status.DeepCopy(), all.Refusal(object)
	isEdited := stored.Conditions.Get(extensions.ConditionAccepted).ObservedGeneration != object.Generation
	keepsState := slices.ContainsFunc(object.Spec.Resources, func(resource extensions.RegisteredResource) bool { return resource.State != nil })
	if refusal == nil && isEdited && keepsState {
		if err := r.installWhereUsed(ctx, object); err != nil {
			return ctrl.Result{}, err
		}
	}
	accepted := extensions.Condition{Type: extensions.ConditionAccepted, Status: metav1.ConditionTrue, Reason: extensions.ReasonSucceeded, ObservedGeneration: object.Generation}
	if refusal != nil {
		accepted.Status, accepted.Severity, accepted.Reason, accepted.Message = metav1.ConditionFalse, refusal.Severity(), refusal.Reason, refusal.Message
	}
	object.Status.Conditions.Set(accepted)
	if !equality.Semantic.DeepEqual(stored, &object.Status) {
		err = r.Client.Status().Update(ctx, object)
	}
	if err == nil && refusal == nil && object.Spec.Policy == extensions.InstallAlways {
		err = r.installWhere(ctx, object, func(string) bool { return true })
	}
	return external.Result(resync, err)
}

// installWhereUsed creates installations for objects that are older than the registration. Without an installation nothing
// watches those objects, so their state would not be saved.
func (r registrations) installWhereUsed(ctx context.Context, object *extensions.OperatorRegistration) error {
	clusters := sets.New[string]()
	if err := r.eachTracker(ctx, func(_ client.ObjectKey, entries []v1beta1.ManagedResource) bool {
		for _, entry := range entries {
			if isRegistered(entry, object) {
				clusters.Insert(operator.ClusterName(inventory.KeyOf(entry).Cluster))
			}
		}
		return true
	}); err != nil {
		return err
	}
	return r.installWhere(ctx, object, clusters.Has)
}

func (r registrations) installWhere(ctx context.Context, object *extensions.OperatorRegistration, wanted func(cluster string) bool) error {
	needsOperator, err := operator.SelectedClusters(object, r.clusters.Fleet())
	for _, name := range needsOperator {
		installation := operator.NewInstallation(object.Name, name)
		if wanted(name) && r.cache.Get(ctx, client.ObjectKeyFromObject(installation), &extensions.OperatorInstallation{}) != nil {
			err = errors.Join(err, client.IgnoreAlreadyExists(r.Client.Create(ctx, installation)))
		}
	}
	return err
}

func (r registrations) removeFinalizer(ctx context.Context, object *extensions.OperatorRegistration) error {
	var list extensions.OperatorInstallationList
	if err := r.server.List(ctx, &list); err != nil {
		return err
	}
	if slices.ContainsFunc(list.Items, func(i extensions.OperatorInstallation) bool { return i.Spec.Registration == object.Name }) ||
		!controllerutil.RemoveFinalizer(object, extensions.Finalizer) {
		return nil
	}
	return r.Client.Update(ctx, object)
}
