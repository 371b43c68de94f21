package application

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/runner"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/process/fair"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// minResyncPeriod is the shortest period that an Application may ask for itself.
const minResyncPeriod = 10 * time.Second

// shared is what the reconciles of all Applications use.
type shared struct {
	options      Options
	client       client.Client
	uncached     client.Reader
	applications *objcache.Records[*v1beta1.Application]
	revisions    *objcache.Records[*v1beta1.ApplicationRevision]
	catalog      *catalog.Catalog
	deliverer    *deliver.Deliverer
	runner       *runner.Runner

	memories memories
	waiters  waiters
	queue    *fair.Queue
	// definitionChanges counts the changes of definitions, Workflows and Policies.
	definitionChanges atomic.Uint64
}

type reconciler struct {
	*shared
	// unchecked holds the settled Applications that this process has not reconciled yet.
	unchecked unchecked
	// shard is nil without sharding.
	shard *shardMember
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if ctx.Err() != nil {
		return ctrl.Result{}, nil // stopping: only what is in flight may finish
	}
	ctx, cancel := withGrace(ctx, r.options.GracePeriod)
	defer cancel()

	app, err := r.find(ctx, request.NamespacedName)
	if err != nil {
		return retryWithBackoff(ctx, err)
	}
	if app == nil {
		r.memories.forget(request.NamespacedName)
		r.unchecked.remove(request.NamespacedName)
		r.deliverer.Cluster.Unfollow(ctx, request.NamespacedName)
		return ctrl.Result{}, nil
	}
	if r.deferUntilCachesSync(app) {
		return ctrl.Result{}, nil
	}

	start, route := time.Now(), newRoute(r.newScope(app))
	defer func() {
		metrics.Since(metrics.Reconciles.WithLabelValues(string(app.Status.Phase), string(route.app.Status.Phase)), start)
	}()
	act := route.deliver
	if !app.DeletionTimestamp.IsZero() {
		act = route.delete
	}
	limited, cancelLimited := context.WithTimeout(route.identity.withIdentity(ctx), r.options.ReconcileTimeout)
	defer cancelLimited()
	err = act(limited)
	timedOut := errors.Is(limited.Err(), context.DeadlineExceeded)
	route.setStatus(status.WithHooks(route.app, route.hooks.outcome(limited), route.now))

	// Outside the time limit, so that a reconcile that ran out of it can still say so and keep its progress.
	result, err := route.result(ctx, errors.Join(err, route.finalSave(ctx)))
	r.deliverer.Cluster.Pace(request.NamespacedName, pacedObjects(&route.app.Status))
	if err != nil && timedOut {
		err = fmt.Errorf("the reconcile ran out of its %s (--reconcile-timeout): %w", r.options.ReconcileTimeout, err)
	}
	return result, inOneLine(err)
}

// pacedObjects returns 0 for an Application that is ready, since news that it no longer is must not wait.
func pacedObjects(s *v1beta1.ApplicationStatus) int {
	if s.Conditions.Get(v1beta1.ConditionReady).Status == corev1.ConditionTrue {
		return 0
	}
	return max(len(s.AppliedResources), len(s.Services))
}

// find returns the Application from the cache, or nil if this process is not to work on it.
func (r *reconciler) find(ctx context.Context, key types.NamespacedName) (*v1beta1.Application, error) {
	found, err := r.applications.Of(ctx, key)
	if err != nil {
		return nil, err
	}
	var app *v1beta1.Application
	if len(found) > 0 {
		app = found[0]
	}
	if r.shard != nil {
		return r.shard.admit(ctx, key, app)
	}
	if app == nil || r.options.Ignores(app) {
		return nil, nil
	}
	return app, nil
}

// withGrace lets a reconcile outlive the manager's stop signal by the grace period.
func withGrace(parent context.Context, period time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(period, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

// result says when the Application is reconciled again.
func (s *scope) result(ctx context.Context, err error) (ctrl.Result, error) {
	wake := s.waits.Time()
	// A watch or a timer ends these waits, so they need no back-off.
	isOnlyWaiting := awaitsMember(err) || isOnly(err, apply.IsWaiting)
	switch {
	case isConflict(err), err != nil && !isOnlyWaiting:
		return retryWithBackoff(ctx, err)
	case !wake.IsZero() && time.Until(wake) < s.resyncPeriod():
		return ctrl.Result{RequeueAfter: max(time.Until(wake), time.Millisecond), Priority: new(fair.PriorityEvent)}, nil
	default:
		return ctrl.Result{RequeueAfter: s.resyncPeriod(), Priority: new(fair.PriorityResync)}, nil
	}
}

func retryWithBackoff(ctx context.Context, err error) (ctrl.Result, error) {
	if isConflict(err) {
		ctrl.LoggerFrom(ctx).V(1).Info("Another write came first; trying again", "cause", err.Error())
		return ctrl.Result{Requeue: true}, nil // backs off without logging an error
	}
	return ctrl.Result{Priority: new(fair.PriorityEvent)}, err
}
