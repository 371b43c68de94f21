package objcache

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
)

// shedDelay lets one walk over the stores serve all the Applications that leave together.
const shedDelay = time.Second

// audience is whom the watches serve.
type audience struct {
	// changed is told of each object that changed, before and after.
	changed func(*live.Object)
	// has reports whether an Application is in this shard. It is nil without shards.
	has func(types.NamespacedName) bool
}

// wants reports whether an object's owner or one of its sharers is in this shard.
func (a audience) wants(owner types.NamespacedName, sharers []types.NamespacedName) bool {
	return a.has == nil || a.has(owner) || slices.ContainsFunc(sharers, a.has)
}

// reduce leaves only a stub of another shard's object. Without that, the objects of an Application that has just arrived would read as absent.
func (a audience) reduce(object *live.Object) *live.Object {
	if object.IsStub() || a.wants(object.Owner, object.SharedBy) {
		return object
	}
	return live.Stub(object.NamespacedName, object.ResourceVersion)
}

type share struct {
	has      func(types.NamespacedName) bool
	shedding atomic.Bool
}

// KeepOnly limits what the watches keep to the objects of some Applications. It must be called before Start.
// Any other object is read from the server when it is asked for.
func (c *Cluster) KeepOnly(has func(app types.NamespacedName) bool) { c.share.has = has }

// Shed soon drops the objects of the Applications that have left.
func (c *Cluster) Shed() {
	if c.share.has == nil || c.share.shedding.Swap(true) {
		return
	}
	time.AfterFunc(shedDelay, func() {
		c.share.shedding.Store(false)
		c.members.mu.Lock()
		views := append(slices.Collect(maps.Values(c.members.views)), c.local)
		c.members.mu.Unlock()
		for _, v := range views {
			v.mu.Lock()
			watches := slices.Collect(maps.Values(v.watches))
			v.mu.Unlock()
			for _, w := range watches {
				w.store.shed()
			}
		}
	})
}

func (s *store) shed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, held := range s.objects {
		if !held.IsStub() && !s.wants(held.Owner, held.SharedBy) {
			s.objects[name] = storeEntry{Object: live.Stub(name, held.ResourceVersion)}
		}
	}
}
