package objcache

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/health"
)

// store holds the owned objects of one kind. A reflector fills it, and answers to our own requests may run ahead of it.
type store struct {
	subscriber
	// listed is told when a full list has arrived.
	listed func()

	mu      sync.RWMutex
	objects map[types.NamespacedName]storeEntry
	// position is the resource version that the watch has reached, or empty before the first list.
	position string
	// relists counts the requests for a list after the first.
	relists uint32
	// endedJobs holds the last version of each Job that had ended when it was deleted. It is nil until there is one.
	endedJobs *lru.Cache
}

type storeEntry struct {
	*live.Object
	// ownWrite marks a version that the owner's reconcile made, and so needs no waking for.
	ownWrite bool
	// relists is the store's count when an answer gave this version.
	relists uint32
}

var _ cache.TransformingStore = (*store)(nil)

func (s *store) get(name types.NamespacedName) *live.Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.objects[name].Object
}

// addAnswer adds a server's answer, unless the watch is already past it and may have seen the object go.
func (s *store) addAnswer(object *live.Object, ownWrite bool) {
	object = s.reduce(object)
	s.mu.Lock()
	defer s.mu.Unlock()
	held, found := s.objects[object.NamespacedName]
	if digest := object.Matches.Load(); found && digest != 0 && held.DiffersOnlyInStatus(object) {
		held.Matches.Store(digest) // the watch was quicker than the answer
	}
	ahead := s.position == "" || cluster.IsNewer(object.ResourceVersion, s.position)
	fillsStub := found && held.IsStub() && !cluster.IsNewer(held.ResourceVersion, object.ResourceVersion)
	if fillsStub || ahead && (!found || cluster.IsNewer(object.ResourceVersion, held.ResourceVersion)) {
		if s.objects == nil {
			s.objects = map[types.NamespacedName]storeEntry{}
		}
		s.objects[object.NamespacedName] = storeEntry{Object: object, ownWrite: ownWrite, relists: s.relists}
	}
}

// beginList makes any list after the first one ask for the current state. Whatever the store had before is then older than
// that list, even if it has a higher resource version, as after a restore of etcd.
func (s *store) beginList(options *metav1.ListOptions) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.position != "" && options.Continue == "" {
		options.ResourceVersion = ""
		s.relists++
	}
}

// listFailed drops the answers that were kept for a first list to catch up with: a kind that may not be listed never gets one.
func (s *store) listFailed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.position == "" {
		s.objects = nil
	}
}

// wakeAll reports every object as changed. It is for a watch that has ended, since no event will tell their Applications that.
func (s *store) wakeAll() {
	s.mu.RLock()
	entries := slices.Collect(maps.Values(s.objects))
	listed := s.position != ""
	s.mu.RUnlock()
	// Without a list, nobody has relied on the watch, and waking them would only start another that ends in the same way.
	if !listed {
		return
	}
	for _, entry := range entries {
		s.changed(entry.Object)
	}
}

// Add implements cache.ReflectorStore.
func (s *store) Add(item any) error { return s.observe(item, false) }

// Update implements cache.ReflectorStore.
func (s *store) Update(item any) error { return s.observe(item, false) }

// Delete implements cache.ReflectorStore. An object that loses its ownership labels arrives here too.
func (s *store) Delete(item any) error { return s.observe(item, true) }

// Resync implements cache.ReflectorStore.
func (*store) Resync() error { return nil }

// Transformer compacts objects as the initial list streams in.
func (s *store) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return s.asObject(item) }
}

func (s *store) observe(item any, gone bool) error {
	object, err := s.asObject(item)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.position = object.ResourceVersion
	held, found := s.objects[object.NamespacedName]
	known := found && !gone && held.ResourceVersion == object.ResourceVersion
	onlyStatus := found && !gone && !known && object.DiffersOnlyInStatus(held.Object)
	switch {
	case known, found && cluster.IsNewer(held.ResourceVersion, object.ResourceVersion):
	case gone:
		delete(s.objects, object.NamespacedName)
		s.keepIfEnded(object)
	default:
		if onlyStatus {
			object.Matches.Store(held.Matches.Load())
		}
		s.objects[object.NamespacedName] = storeEntry{Object: object}
	}
	s.mu.Unlock()

	if known && held.ownWrite {
		return nil
	}
	if onlyStatus && health.IsStillRollingOut(held.JSON, object.JSON) {
		s.progressed(object)
		return nil
	}
	if found {
		s.changed(held.Object)
	}
	s.changed(object)
	return nil
}

// Replace implements cache.ReflectorStore.
func (s *store) Replace(items []any, resourceVersion string) error {
	listed := make(map[types.NamespacedName]storeEntry, len(items))
	for _, item := range items {
		object, err := s.asObject(item)
		if err != nil {
			return err
		}
		listed[object.NamespacedName] = storeEntry{Object: object}
	}
	for _, object := range s.swap(listed, resourceVersion) {
		s.changed(object)
	}
	s.listed()
	return nil
}

// swap installs a list and returns what it changed. The first list changes nothing: its readers were waiting for it.
func (s *store) swap(listed map[types.NamespacedName]storeEntry, resourceVersion string) []*live.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	var changed []*live.Object
	for name, held := range s.objects {
		entry, found := listed[name]
		isAhead := held.relists == s.relists && cluster.IsNewer(held.ResourceVersion, resourceVersion)
		isSame := found && entry.ResourceVersion == held.ResourceVersion && entry.UID == held.UID
		if isAhead || isSame {
			listed[name] = held
		} else {
			changed = append(changed, held.Object)
			s.keepIfEnded(held.Object)
		}
	}
	for name, entry := range listed {
		if s.position != "" && s.objects[name].Object != entry.Object {
			changed = append(changed, entry.Object)
		}
	}
	s.objects, s.position = listed, resourceVersion
	return changed
}

func (s *store) asObject(item any) (*live.Object, error) {
	switch item := item.(type) {
	case *live.Object:
		return s.reduce(item), nil
	case *unstructured.Unstructured:
		object, err := live.Compact(item)
		if err != nil {
			return nil, err
		}
		return s.reduce(object), nil
	default:
		return nil, fmt.Errorf("a watch delivered a %T", item)
	}
}
