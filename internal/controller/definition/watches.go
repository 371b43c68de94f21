package definition

import (
	"context"
	"errors"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// request names one definition.
type request struct {
	Type v1beta1.DefinitionType
	types.NamespacedName
}

func definitionOf(revision *v1beta1.DefinitionRevision) request {
	return request{revision.Spec.DefinitionType, types.NamespacedName{Namespace: revision.Namespace, Name: catalog.DefinitionName(revision)}}
}

// watch queues the first listing and resyncs at low priority, as the handlers of controller-runtime do, so that an edit goes
// first.
func (r *reconciler) watch(c controller.TypedController[request], informers, schemas cache.Cache) error {
	on := func(from cache.Cache, kind client.Object, affected handler.TypedMapFunc[client.Object, request], when ...predicate.Predicate) error {
		return c.Watch(source.TypedKind(from, kind, handler.TypedEnqueueRequestsFromMapFunc(affected), when...))
	}
	errs := []error{
		on(informers, &v1beta1.DefinitionRevision{}, func(_ context.Context, revision client.Object) []request {
			return []request{definitionOf(revision.(*v1beta1.DefinitionRevision))}
		}),
		on(schemas, &corev1.ConfigMap{}, r.ownerOfSchema),
		on(informers, &v1beta1.WorkloadDefinition{}, r.componentsInNamespace, predicate.Funcs{CreateFunc: never[event.CreateEvent], UpdateFunc: never[event.UpdateEvent]}),
		on(informers, &v1beta1.Application{}, r.heldBy, predicate.Funcs{CreateFunc: never[event.CreateEvent], UpdateFunc: mayChangePins}),
		c.Watch(source.TypedFunc[request](func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[request]) error {
			r.wakeWhen = func(done <-chan struct{}, req request) {
				go func() {
					select {
					case <-done:
						queue.Add(req)
					case <-ctx.Done():
					}
				}()
			}
			return nil
		})),
	}
	for typ := range lists {
		errs = append(errs, on(informers, catalog.Blank(typ), func(_ context.Context, definition client.Object) []request {
			return []request{{typ, client.ObjectKeyFromObject(definition)}}
		}), c.Watch(source.TypedKind(informers, catalog.Blank(typ), r.noteDeletions(typ))),
			c.Watch(source.TypedKind(informers, catalog.Blank(typ), r.noteReplaced(typ))))
	}
	return errors.Join(errs...)
}

func never[Event any](Event) bool { return false }

func mayChangePins(e event.UpdateEvent) bool {
	old, app := e.ObjectOld.(*v1beta1.Application), e.ObjectNew.(*v1beta1.Application)
	return old.Generation != app.Generation || !maps.Equal(old.Annotations, app.Annotations) ||
		!maps.Equal(old.Labels, app.Labels) || !equality.Semantic.DeepEqual(old.Status.LatestRevision, app.Status.LatestRevision)
}

// ownerOfSchema finds the definition that controls a ConfigMap, directly or through a revision.
func (r *reconciler) ownerOfSchema(ctx context.Context, configMap client.Object) []request {
	owner := metav1.GetControllerOf(configMap)
	if owner == nil {
		return nil
	}
	key := types.NamespacedName{Namespace: configMap.GetNamespace(), Name: owner.Name}
	if owner.Kind != revisionKind {
		return []request{{v1beta1.DefinitionType(strings.TrimSuffix(owner.Kind, "Definition")), key}}
	}
	revision := &v1beta1.DefinitionRevision{}
	if r.client.Get(ctx, key, revision, client.UnsafeDisableDeepCopy) != nil {
		return nil // The cache is yet to see it, or has seen it go. Either is an event of its own.
	}
	return []request{definitionOf(revision)}
}

// componentsInNamespace lists the ComponentDefinitions that may have generated a WorkloadDefinition.
func (r *reconciler) componentsInNamespace(ctx context.Context, workload client.Object) []request {
	var components v1beta1.ComponentDefinitionList
	if err := r.client.List(ctx, &components, client.InNamespace(workload.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Could not list ComponentDefinitions", "namespace", workload.GetNamespace())
	}
	var requests []request
	for i := range components.Items {
		requests = append(requests, request{v1beta1.DefinitionComponent, client.ObjectKeyFromObject(&components.Items[i])})
	}
	return requests
}
