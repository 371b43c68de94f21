// Package discovery is the controller that asks the servers of RuntimeExtensions for their handlers, and stores the answers.
package discovery

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/lifecycle"
)

const (
	// Name is the controller's, in logs and metrics.
	Name = "runtimeextension"
	// workers mostly wait, so there are enough that servers which hang delay no other.
	workers = 16
)

// Options are the settings of the controller.
type Options struct {
	// During the first WarmUpTimeout, a failed discovery is repeated after WarmUpInterval.
	WarmUpInterval, WarmUpTimeout time.Duration
	// Strict makes the warm-up all or nothing.
	Strict bool
	// Period is how often a discovery that has succeeded is repeated.
	Period time.Duration
}

type reconciler struct {
	options  Options
	registry *lifecycle.Registry
	server   client.Reader
	writer   client.Client
	secrets  *external.SecretWatcher
	// failures is the back-off of each extension whose discovery fails after the warm-up.
	failures  workqueue.TypedRateLimiter[string]
	warmUntil time.Time
}

// WarmUp prepares a registry to be marked as synced. With Strict it discovers every extension, or fails at the deadline. Otherwise
// the Applications of each extension wait until the controller has tried to discover that extension.
func WarmUp(ctx context.Context, mgr ctrl.Manager, registry *lifecycle.Registry, options Options) error {
	r, ctx := newReconciler(mgr, registry, options), external.WithController(ctx, Name)
	if options.Strict {
		registry.SetSyncError(errors.New("the warm-up has not succeeded yet (--extension-warmup=strict)"))
	}
	var last error
	err := wait.PollUntilContextTimeout(ctx, options.WarmUpInterval, options.WarmUpTimeout, true, func(attempt context.Context) (bool, error) {
		err := r.warmUp(attempt)
		if last == nil || attempt.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the warm-up of runtime extensions has not succeeded within %s: %w", options.WarmUpTimeout, last)
	}
	return nil
}

func (r *reconciler) warmUp(ctx context.Context) error {
	var list extensions.RuntimeExtensionList
	if err := r.server.List(ctx, &list); err != nil {
		return err
	}
	errs := make([]error, len(list.Items))
	var attempts sync.WaitGroup
	for i := range list.Items {
		if object := &list.Items[i]; r.options.Strict {
			attempts.Go(func() {
				if err := errors.Join(r.discover(ctx, object, external.SecretVersions{})); err != nil {
					errs[i] = fmt.Errorf("%s: %w", object.Name, err)
				}
			})
		} else {
			r.registry.Expect(object)
		}
	}
	attempts.Wait()
	return errors.Join(errs...)
}

func newReconciler(mgr ctrl.Manager, registry *lifecycle.Registry, options Options) *reconciler {
	return &reconciler{
		options: options, registry: registry, server: mgr.GetAPIReader(), writer: mgr.GetClient(),
		failures: external.NewPollLimiter[string](), warmUntil: time.Now().Add(options.WarmUpTimeout),
	}
}

// Add registers the controller with a manager.
func Add(mgr ctrl.Manager, registry *lifecycle.Registry, options Options) (err error) {
	r := newReconciler(mgr, registry, options)
	r.secrets, err = external.NewSecretWatcher(mgr)
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).Named(Name).WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&extensions.RuntimeExtension{}, builder.WithPredicates(external.Edited)).WatchesRawSource(r.secrets).Complete(r)
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	ctx, object, seen := external.WithController(ctx, Name), &extensions.RuntimeExtension{}, external.SecretVersions{}
	defer func() { r.secrets.Track(request.NamespacedName, seen) }()
	if err := r.server.Get(ctx, request.NamespacedName, object); err != nil {
		r.failures.Forget(request.Name)
		return external.Result(0, err)
	}
	failure, err := r.discover(ctx, object, seen)
	switch {
	case failure == nil:
		r.failures.Forget(request.Name)
		return external.Result(r.options.Period, err)
	case time.Now().Before(r.warmUntil):
		return external.Result(r.options.WarmUpInterval, err)
	}
	return external.Result(min(r.failures.When(request.Name), r.options.Period), err)
}

// discover asks the server for its handlers, and stores the outcome in status. failure is that of the discovery, and err that
// of the write.
func (r *reconciler) discover(ctx context.Context, object *extensions.RuntimeExtension, seen external.SecretVersions) (failure, err error) {
	stored := object.Status.DeepCopy()
	failure = lifecycle.Discover(ctx, r.server, object, seen)
	if errors.Is(ctx.Err(), context.Canceled) {
		return failure, nil // the process is stopping
	}
	if !equality.Semantic.DeepEqual(stored, &object.Status) {
		ctx, cancel := external.StatusWriteContext(ctx)
		defer cancel()
		if err := r.writer.Status().Update(ctx, object); err != nil {
			return failure, err
		}
		ctrl.LoggerFrom(ctx).Info("Tried to discover an extension", "extension", object.Name, "handlers", len(object.Status.Handlers), "failure", failure)
	}
	r.registry.Tried(object)
	return failure, nil
}
