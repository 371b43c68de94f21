// Package scheduler is the master's controller that assigns Applications to shards, and moves them. It reads only metadata, and
// keeps nothing that the Applications' shard labels and the Leases do not say.
package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"mizzen.dev/mizzen/internal/process/shard"
)

// Name is the controller's, in logs and metrics.
const Name = "scheduler"

const (
	// workers also bounds the requests in flight that are outside the rate limit.
	workers = 8

	minErrorDelay = 20 * time.Millisecond
	maxErrorDelay = 5 * time.Second
)

// Options are the settings of the scheduler.
type Options struct {
	// Manual leaves every Application's label as it is. Hand-overs that a dead shard cannot finish are still finished.
	Manual bool
	// Ignores reports whether an Application is paused or meant for another controller.
	Ignores func(metav1.Object) bool
}

type scheduler struct {
	options Options
	leases  *shard.LeaseWatcher
	apps    client.Reader
	// Neither client has a cache. A dead shard's Applications cannot wait for the rate limit.
	limited, unlimited client.Client
	events             record.EventRecorder
}

type sentKey struct{}

// Sent reports whether a request is the scheduler's.
func Sent(ctx context.Context) bool { return ctx.Value(sentKey{}) != nil }

// Add registers the controller with a manager that has not started.
func Add(mgr ctrl.Manager, leases *shard.LeaseWatcher, options Options) error {
	apps, err := shard.WatchAssignments(context.Background(), mgr, nil)
	if err != nil {
		return err
	}
	//nolint:staticcheck // The newer API has no source, and folds events that differ only in their message.
	s := &scheduler{options: options, leases: leases, apps: apps, events: mgr.GetEventRecorderFor("Scheduler")}
	free := rest.CopyConfig(mgr.GetConfig())
	free.QPS, free.RateLimiter = -1, nil
	direct := client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()}
	s.limited, err = client.New(mgr.GetConfig(), direct)
	if err != nil {
		return err
	}
	s.unlimited, err = client.New(free, direct)
	if err != nil {
		return err
	}
	c, err := controller.New(Name, mgr, controller.Options{
		Reconciler: reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			return s.Reconcile(context.WithValue(ctx, sentKey{}, true), request)
		}),
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](minErrorDelay, maxErrorDelay),
	})
	if err != nil {
		return err
	}
	return errors.Join(
		c.Watch(source.Kind[client.Object](apps, shard.ApplicationMetadata(), &handler.EnqueueRequestForObject{}, predicate.Funcs{UpdateFunc: s.matters})),
		c.Watch(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			go s.followShards(ctx, queue)
			return nil
		})),
		ctrlmetrics.Registry.Register(gauges{s, mgr.Elected()}),
	)
}

func (s *scheduler) matters(e event.UpdateEvent) bool {
	return shard.AssignmentOf(e.ObjectOld) != shard.AssignmentOf(e.ObjectNew) || s.options.Ignores(e.ObjectOld) != s.options.Ignores(e.ObjectNew)
}

// followShards requeues every Application whenever a shard comes or goes.
func (s *scheduler) followShards(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.leases.Changes():
		}
		apps, err := s.list(ctx)
		if err != nil && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not follow a change of the shards")
		}
		for i := range apps {
			queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&apps[i])})
		}
	}
}

func (s *scheduler) list(ctx context.Context) ([]metav1.PartialObjectMetadata, error) {
	list := shard.ApplicationMetadataList()
	if err := s.apps.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing Applications: %w", err)
	}
	return list.Items, nil
}
