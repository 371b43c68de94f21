package operators

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/operator"
)

// kindOn is one kind on one cluster.
type kindOn struct {
	cluster string
	kind    schema.GroupKind
}

// queueSource is a source through which other code adds requests to a controller's queue.
type queueSource[Request comparable] struct {
	started  chan struct{}
	lifetime context.Context
	queue    workqueue.TypedRateLimitingInterface[Request]
}

func newQueueSource[Request comparable]() *queueSource[Request] {
	return &queueSource[Request]{started: make(chan struct{})}
}

// Start implements source.TypedSource.
func (f *queueSource[Request]) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[Request]) error {
	f.lifetime, f.queue = ctx, queue
	close(f.started)
	return nil
}

func (f *queueSource[Request]) String() string { return "objects of registered kinds" }

func (f *queueSource[Request]) add(ctx context.Context, request Request) {
	select {
	case <-f.started:
		f.queue.Add(request)
	case <-ctx.Done():
	}
}

// watches holds one watch for each registered kind on each cluster that has an installation for it.
type watches struct {
	*shared
	installations, states *queueSource[reconcile.Request]
	counts                *queueSource[kindOn]

	mu     sync.Mutex
	byKind map[kindOn]*watch
}

type watch struct {
	informer cache.SharedIndexInformer
	since    time.Time
	stop     context.CancelFunc
	through  *cluster.Connection
	of       kindState
	// users has, by installation, the generation of its registration. The mutex of watches guards it.
	users map[string]int64
	// inUse has the registered types that the last count found. It is nil before the first.
	inUse sets.Set[string]
}

func newWatches(s *shared) *watches {
	return &watches{shared: s, installations: newQueueSource[reconcile.Request](), states: newQueueSource[reconcile.Request](), counts: newQueueSource[kindOn](), byKind: map[kindOn]*watch{}}
}

// open returns the watch of a kind. It starts a new one after an outage or for a new CRD, so that stale data is not used. It
// does so for an edited registration too, which may now want the state of objects that no longer change.
func (w *watches) open(user string, generation int64, key kindOn, state kindState, through *cluster.Connection, objects dynamic.Interface) *watch {
	w.mu.Lock()
	defer w.mu.Unlock()
	users := map[string]int64{}
	if old := w.byKind[key]; old != nil {
		users = old.users
		sameCRD := old.of.uid == state.uid && old.of.resource == state.resource
		if sameCRD && users[user] == generation && old.through == through {
			return old
		}
		old.stop()
	}
	users[user] = generation
	ctx, stop := context.WithCancel(w.installations.lifetime)
	if through != w.hub {
		context.AfterFunc(through.Lifetime(), stop)
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(objects, state.resource, "", 0, nil, nil).Informer()
	// Both fail only on an informer that has started.
	_ = informer.SetTransform(trim)
	_, _ = informer.AddEventHandler(w.events(ctx, key))
	go informer.RunWithContext(ctx)
	go func() {
		if external.WaitForCacheSync(ctx, informer.HasSynced) == nil {
			w.counts.add(ctx, key) // a kind without objects has no event
		}
	}()
	w.byKind[key] = &watch{informer: informer, since: time.Now(), stop: stop, through: through, of: state, users: users}
	return w.byKind[key]
}

func trim(object any) (any, error) {
	if content, is := object.(*unstructured.Unstructured); is {
		content.SetManagedFields(nil)
		unstructured.RemoveNestedField(content.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	return object, nil
}

// keep stops the installation's use of every kind that is not in keys.
func (w *watches) keep(user string, keys []kindOn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for key, watch := range w.byKind {
		if !slices.Contains(keys, key) {
			delete(watch.users, user)
		}
		if len(watch.users) == 0 {
			watch.stop()
			delete(w.byKind, key)
		}
	}
}

// events lets through only what can change the types in use, who wants them, or what is to be saved.
func (w *watches) events(ctx context.Context, key kindOn) cache.ResourceEventHandler {
	save := func(all operator.Registrations, object *unstructured.Unstructured) {
		if app := live.OwnerOf(object.GetLabels()); app.Name != "" && all.StateOf(object) != nil {
			w.states.add(ctx, reconcile.Request{NamespacedName: app})
		}
	}
	events := external.OnAnyEvent(func(object any) {
		all, _ := w.index.All(ctx) // it is open before any watch starts
		w.counts.add(ctx, key)
		save(all, object.(*unstructured.Unstructured))
	})
	anyEvent := events.DeleteFunc
	events.DeleteFunc = func(object any) {
		anyEvent(object)
		if gone, is := object.(*unstructured.Unstructured); is { // a tombstone is left to the resync
			owner := live.OwnerOf(gone.GetLabels()).String()
			for _, request := range w.shared.installations(ctx, func(i *extensions.OperatorInstallation) bool {
				return i.Spec.Cluster == key.cluster && slices.Contains(i.Spec.WantedBy, owner)
			}) {
				w.installations.add(ctx, request)
			}
		}
	}
	events.UpdateFunc = func(before, after any) {
		all, _ := w.index.All(ctx)
		old, object := before.(*unstructured.Unstructured), after.(*unstructured.Unstructured)
		if !typesOf(all, old).Equal(typesOf(all, object)) {
			w.counts.add(ctx, key)
		}
		if spec := all.StateOf(object); spec != nil && (!reflect.DeepEqual(operator.Fields(old, spec), operator.Fields(object, spec)) ||
			operator.IsMigrating(old, spec) != operator.IsMigrating(object, spec)) {
			save(all, object)
		}
	}
	return events
}

func typesOf(all operator.Registrations, object *unstructured.Unstructured) sets.Set[string] {
	types := sets.New[string]()
	for _, r := range all {
		for i := range r.Spec.Resources {
			if operator.Covers(&r.Spec.Resources[i], object) {
				types.Insert(r.Name + " " + r.Spec.Resources[i].String())
			}
		}
	}
	return types
}

// Reconcile counts the types in use for one kind. It requeues the installations only if those types have changed.
func (w *watches) Reconcile(ctx context.Context, key kindOn) (ctrl.Result, error) {
	w.mu.Lock()
	watch := w.byKind[key]
	w.mu.Unlock()
	all, err := w.index.All(ctx)
	if err != nil || watch == nil || !watch.informer.HasSynced() {
		return ctrl.Result{}, err
	}
	inUse := sets.New[string]()
	for _, object := range watch.informer.GetStore().List() {
		inUse = inUse.Union(typesOf(all, object.(*unstructured.Unstructured)))
	}
	if watch.inUse != nil && watch.inUse.Equal(inUse) {
		return ctrl.Result{}, nil
	}
	w.mu.Lock()
	users := slices.Collect(maps.Keys(watch.users))
	w.mu.Unlock()
	watch.inUse = inUse
	for _, name := range users {
		w.installations.add(ctx, reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
	}
	return ctrl.Result{}, nil
}
