// Package application is the controller of Applications.
//
// A reconcile observes the Application's records, lets the plan packages decide, has package deliver act, and reports in status.
// route.deliver has the order.
package application

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/runner"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/process/fair"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/catalog"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// The delay after a reconcile that failed doubles between these bounds.
const (
	minErrorDelay = 50 * time.Millisecond
	maxErrorDelay = 30 * time.Second
)

// Add registers the controller with a manager that has not started. evaluator makes the calls that templates ask for; trial makes none.
func Add(mgr ctrl.Manager, fleet *cluster.Fleet, evaluator, trial cueeval.Evaluator, steps *runner.Runner, options Options) error {
	ctx := context.Background() // nothing below blocks
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](minErrorDelay, maxErrorDelay)
	r := &reconciler{shared: &shared{
		queue:    fair.NewQueue(metrics.Controller, options.Workers, backoff),
		options:  options,
		runner:   steps,
		client:   mgr.GetClient(),
		uncached: mgr.GetAPIReader(),
		catalog:  catalog.New(mgr.GetCache(), options.SystemDefinitionNamespace),
	}}
	var err error
	r.deliverer, err = newDeliverer(ctx, mgr, fleet, evaluator, trial, options)
	if err != nil {
		return err
	}
	r.applications, err = objcache.NewRecords(ctx, mgr.GetCache(), &v1beta1.Application{}, &v1beta1.ApplicationList{},
		func(app *v1beta1.Application) types.NamespacedName { return client.ObjectKeyFromObject(app) })
	if err != nil {
		return err
	}
	r.revisions, err = objcache.NewRecords(ctx, mgr.GetCache(), &v1beta1.ApplicationRevision{}, &v1beta1.ApplicationRevisionList{},
		applicationOfRevision)
	if err != nil {
		return err
	}
	r.applications.CheckAfter(options.Resumes.Interruptions, r.uncached)
	r.revisions.CheckAfter(options.Resumes.Interruptions, r.uncached)
	r.deliverer.Trackers.CheckAfter(options.Resumes.Interruptions)
	var entry reconcile.Reconciler = r
	members := newMemberUsers(r, r.wakeUp)
	if fleet != nil {
		entry = members
		fleet.OnChange(members.wakeUsersOf)
	}
	c, err := controller.New(metrics.Controller, mgr, r.queue.ControllerOptions(entry))
	if err != nil {
		return err
	}
	if err := r.watch(ctx, mgr.GetCache(), c); err != nil {
		return fmt.Errorf("setting up watches: %w", err)
	}
	if err := r.joinShard(ctx, mgr, c); err != nil {
		return fmt.Errorf("setting up the shard: %w", err)
	}
	return errors.Join(
		ctrlmetrics.Registry.Register(metrics.Phases{List: leadersApplications(mgr), PerApplication: options.StatusMetrics, ReleaseOf: releaseOf}),
		metrics.CountWaiting(func() int { return len(r.queue.Waiting()) }, func() int { return members.countVisiting(r.queue.Waiting()) }),
	)
}

func newDeliverer(ctx context.Context, mgr ctrl.Manager, fleet *cluster.Fleet, evaluator, trial cueeval.Evaluator, options Options) (*deliver.Deliverer, error) {
	kinds, err := apply.ParseKindFilter(options.AllowResourceTypes)
	if err != nil {
		return nil, fmt.Errorf("--allow-resource-types: %w", err)
	}
	objects, err := objcache.NewCluster(mgr.GetConfig(), mgr.GetHTTPClient(), mgr.GetRESTMapper())
	if err != nil {
		return nil, err
	}
	objects.Reach(fleet)
	objects.ReviewAccess(options.ReviewLifetime)
	trackers, err := tracker.NewStore(ctx, mgr, objects, options.TrackerCodec, options.Limits.DecompressedBytes)
	if err != nil {
		return nil, err
	}
	rendering := render.Options{
		OmitComponentRevisionLabel: options.OmitComponentRevisionLabel,
		MaxTemplateBytes:           options.Limits.TemplateBytes,
		MaxPropertyDepth:           options.Limits.PropertyDepth,
		SingleStage:                options.SingleStage,
	}
	return &deliver.Deliverer{
		Cluster: objects,
		Applier: apply.New(objects, apply.Options{
			DryRun:              options.DryRun,
			AdoptUnowned:        options.AdoptUnowned,
			ReplaceByDefault:    options.ReplaceByDefault,
			AllowCrossNamespace: options.AllowCrossNamespace,
			Kinds:               kinds,
			AutoscalerRecheck:   options.ResyncPeriod,
		}),
		Renderer:      render.New(evaluator, rendering),
		TrialRenderer: render.New(trial, rendering),
		Checker:       health.New(evaluator),
		Trackers:      trackers,
		Key:           options.Key,
		//nolint:staticcheck // The newer API has no source, and folds events that differ only in their message.
		Events:      mgr.GetEventRecorderFor("Application"),
		Copier:      catalog.Copier{Cluster: objects, Reach: options.RefObjects, MaxFileBytes: options.Limits.HTTPReplyBytes, MaxObjects: options.Limits.RenderedObjects},
		DefaultUser: options.DefaultUser, IgnoreUsernames: options.IgnoreUsernames,
		Concurrency: options.MaxConcurrentApplies,
		Limits:      options.Limits.Limits,
	}, nil
}

// leadersApplications lists nothing on a standby, so that a sum over replicas counts each Application once.
func leadersApplications(mgr ctrl.Manager) func() []v1beta1.Application {
	return func() []v1beta1.Application {
		select {
		case <-mgr.Elected():
		default:
			return nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		var list v1beta1.ApplicationList
		if err := mgr.GetCache().List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
			mgr.GetLogger().Error(err, "Could not count Applications for the metrics")
		}
		return list.Items
	}
}
