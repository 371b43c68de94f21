package objcache

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

const (
	applicationIndex = "application"
	// recentLifetime is how long a write is remembered if its event never comes, as can happen across a relist.
	recentLifetime = time.Minute
)

// Records finds the typed objects of one kind that belong to an Application. It reads the manager's cache,
// with the controller's own latest writes merged in, so that a reconcile always sees what earlier ones wrote.
type Records[T client.Object] struct {
	cache   client.Reader
	list    client.ObjectList
	ownerOf func(T) types.NamespacedName
	// position returns the resource version that the cache has reached. It goes back when a restored etcd is listed.
	position func() string
	// restores is nil without CheckAfter.
	restores *restoreCheck

	mu     sync.Mutex
	recent map[types.UID]recentWrite[T]
}

type recentWrite[T client.Object] struct {
	object  T
	removed bool
	at      time.Time
}

// NewRecords indexes the cache by ownerOf. It must be called before the cache starts.
func NewRecords[T client.Object](ctx context.Context, informers cache.Cache, kind T, list client.ObjectList, ownerOf func(T) types.NamespacedName) (*Records[T], error) {
	r := &Records[T]{cache: informers, list: list, ownerOf: ownerOf, recent: map[types.UID]recentWrite[T]{}}
	err := informers.IndexField(ctx, kind, applicationIndex, func(object client.Object) []string {
		return []string{ownerOf(object.(T)).String()}
	})
	if err != nil {
		return nil, fmt.Errorf("indexing %T: %w", kind, err)
	}
	informer, err := informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
	if err != nil {
		return nil, err
	}
	indexed, hasStore := informer.(toolscache.SharedInformer)
	if !hasStore {
		return nil, fmt.Errorf("the cache of %T has no store of its own", kind)
	}
	r.position = indexed.GetStore().LastStoreSyncResourceVersion
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { r.caughtUp(item, false) },
		UpdateFunc: func(_, item any) { r.caughtUp(item, false) },
		DeleteFunc: func(item any) { r.caughtUp(item, true) },
	})
	return r, err
}

// Of returns the records of an Application. They are shared: copy one before changing it.
func (r *Records[T]) Of(ctx context.Context, app types.NamespacedName) ([]T, error) {
	if err := r.requireNotUndone(ctx); err != nil {
		return nil, err
	}
	// The writes are read first. Otherwise a write could be missed: its event could arrive, and make it be forgotten, between the two reads.
	writes := r.writesOf(app)
	list := r.list.DeepCopyObject().(client.ObjectList)
	if err := r.cache.List(ctx, list, client.MatchingFields{applicationIndex: app.String()}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var records []T
	err := meta.EachListItem(list, func(item runtime.Object) error {
		records = append(records, item.(T))
		return nil
	})
	for _, write := range writes {
		records = write.applyTo(records)
	}
	return records, err
}

// Wrote takes the server's answer to a write. The object must not be changed afterwards.
func (r *Records[T]) Wrote(object T) { r.remember(object, false) }

// Removed notes that an object is gone.
func (r *Records[T]) Removed(object T) { r.remember(object, true) }

func (r *Records[T]) remember(object T, removed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	position := r.position()
	inCache := position == object.GetResourceVersion() || cluster.IsNewer(position, object.GetResourceVersion())
	if removed || !inCache {
		r.recent[object.GetUID()] = recentWrite[T]{object: object, removed: removed, at: time.Now()}
	}
}

func (r *Records[T]) writesOf(app types.NamespacedName) []recentWrite[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.recent, func(_ types.UID, write recentWrite[T]) bool { return time.Since(write.at) > recentLifetime })
	var writes []recentWrite[T]
	for _, write := range r.recent {
		if r.ownerOf(write.object) == app {
			writes = append(writes, write)
		}
	}
	return writes
}

func (r *Records[T]) caughtUp(item any, gone bool) {
	if tombstone, missed := item.(toolscache.DeletedFinalStateUnknown); missed {
		item = tombstone.Obj
	}
	object, ok := item.(T)
	if !ok {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	write, found := r.recent[object.GetUID()]
	if !found {
		return
	}
	showsWrite := !write.removed && !cluster.IsNewer(write.object.GetResourceVersion(), object.GetResourceVersion())
	if gone || showsWrite {
		delete(r.recent, object.GetUID())
	}
}

func (w recentWrite[T]) applyTo(records []T) []T {
	if w.removed {
		return slices.DeleteFunc(records, func(record T) bool { return record.GetUID() == w.object.GetUID() })
	}
	i := slices.IndexFunc(records, func(record T) bool { return record.GetName() == w.object.GetName() })
	if i < 0 {
		return append(records, w.object)
	}
	if cluster.IsNewer(w.object.GetResourceVersion(), records[i].GetResourceVersion()) {
		records[i] = w.object
	}
	return records
}
