// Package externalresource is the controller that keeps outside resources as their ExternalResource objects describe them.
// It knows no outside system: see external.Provider.
package externalresource

import (
	"context"
	"errors"
	"strings"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

// Name identifies the controller in logs and metrics.
const Name = "externalresource"

// The indexes of the cache.
const (
	byProvider  = "provider"
	byOwner     = "owner"
	byClaimedID = "claimedID"
	byID        = "id"
)

// Options are the settings of the controller.
type Options struct {
	// OperatorNamespace tells this installation from others.
	OperatorNamespace string
	Workers           int
	// Timeout bounds one reconcile.
	Timeout time.Duration
	// Resync is for an object whose provider is not known.
	Resync time.Duration
	// Rate and Burst set each account's token bucket, from which a reconcile takes one token. A rate of zero means no limit.
	Rate  float64
	Burst int
}

// Add registers the controller with a manager.
func Add(mgr ctrl.Manager, providers *external.Providers, options Options) error {
	secrets, err := external.NewSecretWatcher(mgr)
	if err != nil {
		return err
	}
	states := newStateCache()
	r := &reconciler{
		Installation: external.NewInstallation(mgr, options.OperatorNamespace, "ExternalResource"),
		options:      options, providers: providers, server: mgr.GetAPIReader(), cache: mgr.GetCache(), secrets: secrets,
		states: states, accounts: newAccounts(options, states.busyBackoff),
	}
	if err := addIndexes(mgr.GetFieldIndexer()); err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).Named(Name).
		WithOptions(controller.Options{MaxConcurrentReconciles: options.Workers, ReconciliationTimeout: options.Timeout}).
		For(&extensions.ExternalResource{}, builder.WithPredicates(external.Edited)).
		Watches(&extensions.ExternalResource{}, handler.EnqueueRequestsFromMapFunc(r.relatives), builder.WithPredicates(becameReadyOrDeleted)).
		Watches(&extensions.ExternalProvider{}, handler.EnqueueRequestsFromMapFunc(r.users), builder.WithPredicates(external.Edited)).
		WatchesRawSource(r.secrets).
		Complete(r)
}

func addIndexes(indexer client.FieldIndexer) error {
	index := func(name string, value func(*extensions.ExternalResource) string) error {
		return indexer.IndexField(context.Background(), &extensions.ExternalResource{}, name, func(object client.Object) []string {
			if key := value(object.(*extensions.ExternalResource)); key != "" {
				return []string{key}
			}
			return nil
		})
	}
	return errors.Join(
		index(byProvider, func(r *extensions.ExternalResource) string { return r.Spec.ProviderRef }),
		index(byOwner, ownerOf),
		index(byClaimedID, claimedID),
		index(byID, func(r *extensions.ExternalResource) string { return strings.ToLower(r.Status.ID) }),
	)
}

func ownerOf(r *extensions.ExternalResource) string {
	if r.Spec.OwnerRef == nil {
		return ""
	}
	return r.Spec.OwnerRef.Name
}

func claimedID(r *extensions.ExternalResource) string {
	if r.Status.Claim == "" {
		return ""
	}
	return strings.ToLower(r.Status.ID)
}

var becameReadyOrDeleted = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return !e.ObjectOld.(*extensions.ExternalResource).IsReady() && e.ObjectNew.(*extensions.ExternalResource).IsReady()
	},
}

// relatives maps an object to its children and to those of its parents that are being deleted. A child may be waiting for it to be
// ready, or may have been removed by its last write. A parent may be waiting for it to be gone.
func (r *reconciler) relatives(ctx context.Context, object client.Object) (requests []reconcile.Request) {
	for _, child := range r.cached(ctx, client.InNamespace(object.GetNamespace()), client.MatchingFields{byOwner: object.GetName()}) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&child)})
	}
	resource := object.(*extensions.ExternalResource)
	parents, _ := r.ancestors(ctx, resource.Status.ID) // a parent that is missed here polls anyway
	for _, key := range append(parents, client.ObjectKey{Namespace: resource.Namespace, Name: ownerOf(resource)}) {
		parent := &extensions.ExternalResource{}
		if r.cache.Get(ctx, key, parent) == nil && parent.DeletionTimestamp != nil {
			requests = append(requests, reconcile.Request{NamespacedName: key})
		}
	}
	return requests
}

func (r *reconciler) users(ctx context.Context, provider client.Object) (requests []reconcile.Request) {
	if r.cache.Get(ctx, client.ObjectKeyFromObject(provider), &extensions.ExternalProvider{}) != nil {
		r.providers.Forget(provider.GetName())
	}
	for _, user := range r.cached(ctx, client.MatchingFields{byProvider: provider.GetName()}) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&user)})
	}
	return requests
}

// cached lists from the cache, to map events to objects. An error is only logged, since every object is also requeued on a timer.
func (r *reconciler) cached(ctx context.Context, options ...client.ListOption) []extensions.ExternalResource {
	var list extensions.ExternalResourceList
	if err := r.cache.List(ctx, &list, append(options, client.UnsafeDisableDeepCopy)...); err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list ExternalResources")
	}
	return list.Items
}
