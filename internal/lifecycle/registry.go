package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

// Registry has the extensions as their objects describe them. It refuses every lookup until it is opened.
type Registry struct {
	*external.SyncState
	secrets  client.Reader
	maxCalls int

	mu     sync.Mutex
	byName map[string]*registered
	// untried has the extensions whose status was written before this process started, and that it has not tried to discover
	// yet.
	untried sets.Set[types.UID]
}

// registered is one version of an extension. It is never changed.
type registered struct {
	*extensions.RuntimeExtension
	server *server
	// broken says why there is no server.
	broken error
	slots  *slots
	// discovering is set while status may lack a handler that the server has.
	discovering bool
}

// NewRegistry returns one that lets each extension have that many calls under way.
func NewRegistry(secrets client.Reader, maxCalls int) *Registry {
	return &Registry{SyncState: external.NewSyncState(), secrets: secrets, maxCalls: maxCalls, byName: map[string]*registered{}, untried: sets.New[types.UID]()}
}

// Follow keeps the registry current, and returns once it has every object.
func (r *Registry) Follow(ctx context.Context, informers cache.Cache) error {
	informer, err := informers.GetInformer(ctx, &extensions.RuntimeExtension{})
	if err != nil {
		return err
	}
	handler, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { r.change(func() { r.put(object.(*extensions.RuntimeExtension)) }) },
		UpdateFunc: func(old, object any) {
			r.update(old.(*extensions.RuntimeExtension), object.(*extensions.RuntimeExtension))
		},
		DeleteFunc: func(object any) {
			name, _ := toolscache.DeletionHandlingMetaNamespaceKeyFunc(object) // it is an object or its tombstone
			r.change(func() { r.remove(name) })
		},
	})
	if err == nil {
		err = external.WaitForCacheSync(ctx, handler.HasSynced)
	}
	return err
}

// update takes an event of the watch. Its version goes back only if etcd has been restored, and then counts all the same.
func (r *Registry) update(old, object *extensions.RuntimeExtension) {
	r.change(func() {
		if external.IsNewer(old.ResourceVersion, object.ResourceVersion) {
			r.remove(object.Name)
		}
		r.put(object)
	})
}

// Expect makes the Applications of an extension wait until Tried is called for it.
func (r *Registry) Expect(object *extensions.RuntimeExtension) {
	r.change(func() { r.untried.Insert(object.UID) })
}

// Tried takes the object as it was stored after a discovery. The cache may not have that version yet.
func (r *Registry) Tried(object *extensions.RuntimeExtension) {
	r.change(func() {
		if known := r.byName[object.Name]; known != nil && known.UID == object.UID {
			r.put(object.DeepCopy())
		}
		r.untried.Delete(object.UID)
	})
}

func (r *Registry) change(do func()) {
	r.mu.Lock()
	do()
	r.mu.Unlock()
	r.NotifyChange()
}

func (r *Registry) put(object *extensions.RuntimeExtension) {
	next := &registered{RuntimeExtension: object, slots: newSlots(r.maxCalls)}
	if known := r.byName[object.Name]; known != nil {
		if !external.IsNewer(object.ResourceVersion, known.ResourceVersion) {
			return
		}
		next.slots = known.slots
		r.remove(object.Name)
	}
	next.server, next.broken = newServer(object, r.secrets)
	r.byName[object.Name] = next
	recordDiscovery(object)
}

func (r *Registry) remove(name string) {
	if known := r.byName[name]; known != nil && known.server != nil {
		known.server.http.CloseIdleConnections()
	}
	delete(r.byName, name)
	discovered.DeleteLabelValues(name)
}

// Select returns the extensions that are to be called for an Application. The namespace's labels are asked for only if need be.
func (r *Registry) Select(ctx context.Context, app metav1.Object, namespaceLabels func() (labels.Set, error)) (Selection, error) {
	if err := r.WaitForSync(ctx); err != nil {
		return nil, unavailable("the RuntimeExtensions are not known: %v", err)
	}
	var selection Selection
	for _, e := range r.all() {
		namespaces, applications, invalid := selectorsOf(e.RuntimeExtension)
		service := e.Spec.ClientConfig.Service
		inServersNamespace := service != nil && service.Namespace == app.GetNamespace()
		if inServersNamespace || !applications.Matches(labels.Set(app.GetLabels())) {
			continue
		}
		if !namespaces.Empty() {
			if found, err := namespaceLabels(); err != nil {
				return nil, unavailable("reading the labels of the namespace: %v", err)
			} else if !namespaces.Matches(found) {
				continue
			}
		}
		e.broken = cmp.Or(invalid, e.broken)
		selection = append(selection, e)
	}
	return selection, nil
}

// all returns copies, in the order of their calls.
func (r *Registry) all() (all []registered) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for e := range maps.Values(r.byName) {
		current := *e
		current.discovering = r.untried.Has(e.UID) || e.Status.Conditions.Get(extensions.ConditionDiscovered).ObservedGeneration != e.Generation
		all = append(all, current)
	}
	slices.SortFunc(all, func(a, b registered) int {
		return cmp.Or(cmp.Compare(a.Spec.Priority, b.Spec.Priority), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// selectorsOf matches everything in place of a selector that is not valid, so that a mistake lets no Application skip a hook.
func selectorsOf(object *extensions.RuntimeExtension) (namespaces, applications labels.Selector, err error) {
	parse := func(field string, selector *metav1.LabelSelector) labels.Selector {
		parsed, invalid := metav1.LabelSelectorAsSelector(cmp.Or(selector, &metav1.LabelSelector{}))
		if invalid != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", field, invalid))
			return labels.Everything()
		}
		return parsed
	}
	namespaces, applications = parse("namespaceSelector", object.Spec.NamespaceSelector), parse("applicationSelector", object.Spec.ApplicationSelector)
	return namespaces, applications, err
}
