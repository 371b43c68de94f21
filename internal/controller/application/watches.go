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
	"mizzen.dev/mizzen/internal/kube/live"
)

// A user's edit goes ahead of an event from the cluster, and that ahead of looking again at what is probably settled.
const (
	priorityEdit   = 100
	priorityEvent  = 0
	priorityResync = handler.LowPriority
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

func enqueue(q queue, app types.NamespacedName, priority int) {
	if app.Name == "" {
		return
	}
	if prioritised, ok := q.(priorityqueue.PriorityQueue[reconcile.Request]); ok {
		prioritised.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, reconcile.Request{NamespacedName: app})
		return
	}
	q.Add(reconcile.Request{NamespacedName: app})
}

// requeue does with the result of a reconcile what a worker would.
func requeue(q queue, app types.NamespacedName, result reconcile.Result) {
	request := reconcile.Request{NamespacedName: app}
	prioritised, ok := q.(priorityqueue.PriorityQueue[reconcile.Request])
	switch after := result.RequeueAfter; {
	case after > 0 && ok:
		prioritised.AddWithOpts(priorityqueue.AddOpts{After: after, Priority: result.Priority}, request)
	case after > 0:
		q.AddAfter(request, after)
	}
}

func (r *reconciler) watch(ctx context.Context, informers cache.Cache, c controller.Controller) error {
	err := informers.IndexField(ctx, &v1beta1.Application{}, usesIndex, usesOf)
	on := func(kind client.Object, events handler.EventHandler) error {
		return c.Watch(source.Kind(informers, kind, events))
	}
	return errors.Join(err,
		on(&v1beta1.Application{}, r.applicationEvents()),
		on(&v1beta1.ResourceTracker{}, removalEvents(func(t client.Object) types.NamespacedName { return live.OwnerOf(t.GetLabels()) })),
		on(&v1beta1.ApplicationRevision{}, removalEvents(applicationOfRevision[client.Object])),
		on(&v1beta1.ComponentDefinition{}, r.usedEvents()),
		on(&v1beta1.TraitDefinition{}, r.usedEvents()),
		on(&v1beta1.WorkloadDefinition{}, r.usedEvents()),
		on(&v1beta1.PolicyDefinition{}, r.usedEvents()),
		on(&v1beta1.WorkflowStepDefinition{}, r.usedEvents()),
		on(&v1beta1.DefinitionRevision{}, r.usedEvents()),
		on(&v1alpha1.Workflow{}, r.usedEvents()),
		on(&v1alpha1.Policy{}, r.usedEvents()),
		c.Watch(source.Func(func(ctx context.Context, q queue) error {
			r.queue = q
			r.options.Extensions.OnChange(r.wakeWaiters)
			r.options.Operators.OnChange(r.wakeWaiters)
			r.deliverer.Cluster.Start(ctx, r.wakeUp)
			return nil
		})),
	)
}

func (r *reconciler) wakeUp(app types.NamespacedName) { enqueue(r.queue, app, priorityEvent) }

func applicationOfRevision[T client.Object](object T) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetLabels()[oam.LabelAppName]}
}

func (r *reconciler) applicationEvents() handler.Funcs {
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) {
			priority := priorityEdit
			if app := e.Object.(*v1beta1.Application); e.IsInInitialList && app.Status.ObservedGeneration == app.Generation {
				priority = priorityResync
				r.unchecked.addIfSettled(app)
			}
			enqueue(q, client.ObjectKeyFromObject(e.Object), priority)
		},
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			old, app := e.ObjectOld.(*v1beta1.Application), e.ObjectNew.(*v1beta1.Application)
			r.noteOrphanFinalizer(app)
			switch key := client.ObjectKeyFromObject(app); {
			case old.ResourceVersion == app.ResourceVersion:
				enqueue(q, key, priorityResync)
			case !r.memories.isOwnWrite(old, app) || old.Generation != app.Generation:
				r.unchecked.remove(key)
				enqueue(q, key, priorityEdit)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) {
			enqueue(q, client.ObjectKeyFromObject(e.Object), priorityResync)
		},
	}
}

// removalEvents wakes an Application when one of its records goes, or is asked to.
func removalEvents(applicationOf func(client.Object) types.NamespacedName) handler.Funcs {
	return handler.Funcs{
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			if e.ObjectNew.GetDeletionTimestamp() != nil {
				enqueue(q, applicationOf(e.ObjectNew), priorityEvent)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) {
			enqueue(q, applicationOf(e.Object), priorityEvent)
		},
	}
}
