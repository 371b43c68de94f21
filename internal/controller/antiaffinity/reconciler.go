package antiaffinity

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/external/vsphere"
)

type reconciler struct {
	external.Installation
	options    Options
	providers  *external.Providers
	controller controller.Controller
	// Decisions are based on reads from server, since a group that is missing from a stale cache would lose its module.
	server  client.Reader
	cache   cache.Cache
	secrets *external.SecretWatcher
	nodes   *nodeWatcher
	// watched has the kinds of Cluster API that have a watch.
	watched sync.Map
	// backoff spaces out the reconciles of an object that has something to retry.
	backoff workqueue.TypedRateLimiter[client.ObjectKey]
}

// reconciliation holds what one reconcile of one object works with.
type reconciliation struct {
	*reconciler
	object  *extensions.VSphereAntiAffinity
	policy  extensions.ReconcilePolicy
	modules []*module
	cluster capiCluster
	vcenter *vsphere.VCenter
	seen    external.SecretVersions
	report
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	ctx, object, key := external.WithController(ctx, Name), &extensions.VSphereAntiAffinity{}, request.NamespacedName
	if err := r.server.Get(ctx, key, object); apierrors.IsNotFound(err) {
		r.secrets.Track(key, nil)
		r.nodes.track(key, nil)
		r.backoff.Forget(key)
		forgetMetrics(key)
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	owned, err := r.Owns(ctx, object)
	if !owned {
		return external.Result(0, err)
	}
	rc := &reconciliation{reconciler: r, object: object, seen: external.SecretVersions{}, report: report{hosts: map[placement]int32{}}}
	if err := rc.loadModules(ctx); err != nil {
		return ctrl.Result{}, err
	}
	r.nodes.track(key, object.Spec.NodeGroups)
	err = rc.act(ctx)
	r.secrets.Track(key, rc.seen)
	if external.IsWriteConflict(err) {
		return external.Requeue, nil
	}
	if rc.finalized || errors.Is(ctx.Err(), context.Canceled) {
		return ctrl.Result{}, nil
	}
	if err != nil {
		rc.fail("", err)
	}
	return external.Result(rc.delay(), rc.saveStatus(ctx))
}

func (rc *reconciliation) act(ctx context.Context) (err error) {
	rc.policy, err = external.PolicyOf(rc.object)
	if err != nil {
		return err
	}
	if _, paused := rc.object.Annotations[capiPaused]; paused || external.IsPaused(rc.object) {
		return rc.pause(ctx, "The object is paused")
	}
	rc.cluster, err = rc.readCluster(ctx)
	if err != nil {
		// Even if the cluster cannot be read, a new policy must reach the modules.
		return errors.Join(err, rc.propagatePolicy(ctx))
	}
	if rc.cluster.paused {
		return rc.pause(ctx, "The Cluster is paused")
	}
	if err := rc.propagate(ctx, false); err != nil {
		return err
	}
	if rc.object.DeletionTimestamp != nil {
		return rc.tearDown(ctx)
	}
	if !controllerutil.ContainsFinalizer(rc.object, extensions.Finalizer) {
		controllerutil.AddFinalizer(rc.object, extensions.Finalizer)
		if err := rc.Client.Update(ctx, rc.object); err != nil {
			return external.MarkConflict(err)
		}
	}
	if rc.cluster.managedByCAPV {
		rc.setNotice(extensions.ReasonManagedByCAPV, "CAPV manages this cluster's modules; set disableClusterModule on the VSphereCluster to change that")
		return rc.prune(ctx, func(*module) bool { return false })
	}
	return rc.converge(ctx)
}

func (rc *reconciliation) pause(ctx context.Context, why string) error {
	rc.setNotice(extensions.ReasonPaused, why)
	return rc.propagate(ctx, true)
}

func (rc *reconciliation) connect(ctx context.Context) error {
	allowed, err := rc.providers.For(ctx, rc.object.Spec.ProviderRef, rc.object.Namespace, rc.seen)
	if err != nil {
		return err
	}
	vcenter, ok := allowed.Provider.(*vsphere.VCenter)
	if !ok {
		return external.Invalid(extensions.ReasonInvalidProvider, "ExternalProvider %q is not of type vsphere", rc.object.Spec.ProviderRef)
	}
	rc.vcenter = vcenter
	return vcenter.Check(ctx)
}

func (rc *reconciliation) tearDown(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(rc.object, metav1.FinalizerOrphanDependents) && len(rc.modules) > 0 {
		rc.setNotice(extensions.ReasonDeleting, "Waiting until the modules are deleted")
		for _, m := range rc.modules {
			if err := rc.deleteModule(ctx, m, rc.policy); err != nil {
				return err
			}
		}
		return nil
	}
	var err error
	if controllerutil.ContainsFinalizer(rc.object, extensions.Finalizer) {
		controllerutil.RemoveFinalizer(rc.object, extensions.Finalizer)
		err = rc.Client.Update(ctx, rc.object)
	}
	rc.finalized = err == nil
	return external.MarkConflict(err)
}

// delay is when to requeue. A module that fails is retried by its own controller, and its changes enqueue this object.
func (rc *reconciliation) delay() time.Duration {
	key := client.ObjectKeyFromObject(rc.object)
	if len(rc.retries) == 0 {
		rc.backoff.Forget(key)
		return external.Jittered(rc.options.Resync)
	}
	backoff, delay := rc.backoff.When(key), external.Jittered(rc.options.Resync)
	for _, failure := range rc.retries {
		delay = min(delay, external.RetryDelay(failure, backoff, rc.options.Resync))
	}
	return delay
}
