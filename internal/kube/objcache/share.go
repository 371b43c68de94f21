package objcache

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
)

// evictionDelay lets one walk over the stores serve all the Applications that leave together.
const evictionDelay = time.Second

// subscriber is told of changes, and says which objects the watches keep.
type subscriber struct {
	// changed is told of each object that changed, before and after.
	changed func(*live.Object)
	// progressed is told in its place if only the progress of a rollout has changed.
	progressed func(*live.Object)
	// has reports whether an Application is in this shard. It is nil without shards.
	has func(types.NamespacedName) bool
}

// wants reports whether an object's owner or one of its sharers is in this shard.
func (s subscriber) wants(owner types.NamespacedName, sharers []types.NamespacedName) bool {
	return s.has == nil || s.has(owner) || slices.ContainsFunc(sharers, s.has)
}

// reduce leaves only a stub of another shard's object. Without that, the objects of an Application that has just arrived would read as absent.
func (s subscriber) reduce(object *live.Object) *live.Object {
	if object.IsStub() || s.wants(object.Owner, object.SharedBy) {
		return object
	}
	return live.Stub(object.NamespacedName, object.ResourceVersion)
}

type share struct {
	has      func(types.NamespacedName) bool
	evicting atomic.Bool
}

// KeepOnly limits what the watches keep to the objects of some Applications. It must be called before Start.
// Any other object is read from the server when it is asked for.
func (c *Cluster) KeepOnly(has func(app types.NamespacedName) bool) { c.share.has = has }

// EvictDeparted soon drops the objects of the Applications that have left.
func (c *Cluster) EvictDeparted() {
	if c.share.has == nil || c.share.evicting.Swap(true) {
		return
	}
	time.AfterFunc(evictionDelay, func() {
		c.share.evicting.Store(false)
		c.members.mu.Lock()
		views := append(slices.Collect(maps.Values(c.members.views)), c.local)
		c.members.mu.Unlock()
		for _, v := range views {
			v.mu.Lock()
			watches := slices.Collect(maps.Values(v.watches))
			v.mu.Unlock()
			for _, w := range watches {
				w.store.evictDeparted()
			}
		}
	})
}

func (s *store) evictDeparted() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, held := range s.objects {
		if !held.IsStub() && !s.wants(held.Owner, held.SharedBy) {
			s.objects[name] = storeEntry{Object: live.Stub(name, held.ResourceVersion)}
		}
	}
}
