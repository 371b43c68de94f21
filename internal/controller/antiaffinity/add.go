// Package antiaffinity is the controller that turns groups of nodes into vSphere cluster modules. It only reads the vCenter:
// each module is an ExternalResource, whose controller does the writing. It never writes to an object of Cluster API.
package antiaffinity

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

// Name identifies the controller in logs and metrics.
const Name = "vsphereantiaffinity"

// Options are the settings of the controller.
type Options struct {
	// OperatorNamespace tells this installation from others.
	OperatorNamespace string
	Workers           int
	// Timeout bounds one reconcile.
	Timeout time.Duration
	// Resync is how often VMs are looked for anew.
	Resync time.Duration
}

// Add registers the controller with a manager.
func Add(mgr ctrl.Manager, providers *external.Providers, fleet *cluster.Fleet, options Options) error {
	secrets, err := external.NewSecretWatcher(mgr)
	if err != nil {
		return err
	}
	r := &reconciler{
		Installation: external.NewInstallation(mgr, options.OperatorNamespace, "VSphereAntiAffinity"),
		options:      options, providers: providers, server: mgr.GetAPIReader(), cache: mgr.GetCache(), secrets: secrets,
		backoff: external.NewFailureLimiter[client.ObjectKey](),
		nodes:   &nodeWatcher{hub: &cluster.Connection{Config: mgr.GetConfig(), HTTP: mgr.GetHTTPClient()}, fleet: fleet},
	}
	r.controller, err = ctrl.NewControllerManagedBy(mgr).Named(Name).
		WithOptions(controller.Options{MaxConcurrentReconciles: options.Workers, ReconciliationTimeout: options.Timeout}).
		For(&extensions.VSphereAntiAffinity{}, builder.WithPredicates(external.Edited)).
		Owns(&extensions.ExternalResource{}).
		Watches(&extensions.ExternalProvider{}, handler.EnqueueRequestsFromMapFunc(r.usersOfProvider), builder.WithPredicates(external.Edited)).
		WatchesRawSource(r.secrets).WatchesRawSource(r.nodes).
		Build(r)
	return err
}

func (r *reconciler) usersOfProvider(ctx context.Context, provider client.Object) []reconcile.Request {
	return r.requestsFor(ctx, "", func(spec *extensions.VSphereAntiAffinitySpec) bool { return spec.ProviderRef == provider.GetName() })
}

// requestsFor maps an event to the objects that it concerns. An error is only logged, since every object is also requeued on a timer.
func (r *reconciler) requestsFor(ctx context.Context, namespace string, concerned func(*extensions.VSphereAntiAffinitySpec) bool) (requests []reconcile.Request) {
	var list extensions.VSphereAntiAffinityList
	if err := r.cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list VSphereAntiAffinities")
	}
	for _, object := range list.Items {
		if concerned(&object.Spec) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&object)})
		}
	}
	return requests
}
