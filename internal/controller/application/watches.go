package application

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/process/fair"
)

// queue is how event handlers see the controller's queue.
type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

func (sh *shared) enqueue(app types.NamespacedName, priority int) {
	if app.Name != "" {
		sh.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, reconcile.Request{NamespacedName: app})
	}
}

func (r *reconciler) watch(ctx context.Context, informers cache.Cache, c controller.Controller) error {
	err := informers.IndexField(ctx, &v1beta1.Application{}, usesIndex, usesOf)
	on := func(kind client.Object, events handler.EventHandler) error {
		return c.Watch(source.Kind(informers, kind, events))
	}
	return errors.Join(err,
		on(&v1beta1.Application{}, r.applicationEvents()),
		on(&v1beta1.ResourceTracker{}, r.recordEvents(func(t client.Object) types.NamespacedName { return live.OwnerOf(t.GetLabels()) })),
		on(&v1beta1.ApplicationRevision{}, r.recordEvents(applicationOfRevision[client.Object])),
		on(&v1beta1.ComponentDefinition{}, r.usedEvents()),
		on(&v1beta1.TraitDefinition{}, r.usedEvents()),
		on(&v1beta1.WorkloadDefinition{}, r.usedEvents()),
		on(&v1beta1.PolicyDefinition{}, r.usedEvents()),
		on(&v1beta1.WorkflowStepDefinition{}, r.usedEvents()),
		on(&v1beta1.DefinitionRevision{}, r.usedEvents()),
		on(&v1alpha1.Workflow{}, r.usedEvents()),
		on(&v1alpha1.Policy{}, r.usedEvents()),
		c.Watch(source.Func(func(ctx context.Context, _ queue) error {
			r.options.Extensions.OnChange(r.wakeWaiters)
			r.options.Operators.OnChange(r.wakeWaiters)
			r.options.Windows.OnChange(r.wakeWaiters)
			r.deliverer.Cluster.Start(ctx, r.wakeUp)
			return nil
		})),
	)
}

func (r *reconciler) wakeUp(app types.NamespacedName) { r.enqueue(app, fair.PriorityEvent) }

func applicationOfRevision[T client.Object](object T) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetLabels()[oam.LabelAppName]}
}

func (r *reconciler) applicationEvents() handler.Funcs {
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) {
			priority := fair.PriorityEdit
			if app := e.Object.(*v1beta1.Application); e.IsInInitialList && app.Status.ObservedGeneration == app.Generation {
				priority = fair.PriorityResync
				r.unchecked.addIfSettled(app)
			}
			r.enqueue(client.ObjectKeyFromObject(e.Object), priority)
		},
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) {
			old, app := e.ObjectOld.(*v1beta1.Application), e.ObjectNew.(*v1beta1.Application)
			if cluster.IsNewer(old.ResourceVersion, app.ResourceVersion) { // etcd has been restored
				r.memories.forget(client.ObjectKeyFromObject(app))
			}
			r.noteOrphanFinalizer(app)
			switch key := client.ObjectKeyFromObject(app); {
			case old.ResourceVersion == app.ResourceVersion:
				r.enqueue(key, fair.PriorityResync)
			case !r.memories.isOwnWrite(old, app) || old.Generation != app.Generation:
				r.unchecked.remove(key)
				r.enqueue(key, fair.PriorityEdit)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) {
			r.enqueue(client.ObjectKeyFromObject(e.Object), fair.PriorityResync)
		},
	}
}

// recordEvents wakes an Application when one of its records goes, is asked to, or comes from a backup.
func (r *reconciler) recordEvents(applicationOf func(client.Object) types.NamespacedName) handler.Funcs {
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) { r.wakeIfRestored(applicationOf(e.Object)) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) {
			if e.ObjectNew.GetDeletionTimestamp() != nil {
				r.enqueue(applicationOf(e.ObjectNew), fair.PriorityEvent)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) {
			r.enqueue(applicationOf(e.Object), fair.PriorityEvent)
		},
	}
}
