package objcache

import (
	"context"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/process/panics"
)

// maxInterests bounds the watches that one Application holds. Polling covers the rest.
const maxInterests = 32

// followers watches objects that Applications wait for but do not own.
type followers struct {
	mu sync.Mutex
	// lifetime and enqueue are nil until the Cluster is started.
	lifetime context.Context
	enqueue  func(types.NamespacedName)
	of       map[types.NamespacedName]map[live.Interest]*follower
}

// follower is the watch of one interest.
type follower struct {
	target
	// ctx ends when the watch does.
	ctx  context.Context
	stop context.CancelFunc
	// changed is set by an event, and cleared by TakeChanged.
	changed atomic.Bool
}

// target says through which connection, and as whom, an interest is watched. A watch is replaced when either changes.
type target struct {
	view     *view
	resource schema.GroupVersionResource
	// namespace is empty for a kind that has none.
	namespace string
	// identity is that of the tenant, if there is one.
	identity string
}

// Follow replaces what an Application waits for. Each interest comes with the resource version that was read, if one was.
// The watches outlast ctx, and act as its tenant.
//
// A watch that is refused or breaks is not an error, so whoever waits must also poll. The next call starts it again.
func (c *Cluster) Follow(ctx context.Context, app types.NamespacedName, interests map[live.Interest]string) {
	c.pods.keepOnly(app, interests)
	targets := c.targetsOf(ctx, interests) // before the lock is taken, since it may ask the server
	f := &c.followers
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lifetime == nil {
		return
	}
	running := map[live.Interest]*follower{}
	for interest, old := range f.of[app] {
		if old.ctx.Err() == nil && old.target == targets[interest] {
			running[interest] = old
		} else {
			old.stop()
		}
	}
	asTenant := cluster.ForTenant(f.lifetime, cluster.TenantOf(ctx))
	for interest, target := range targets {
		if running[interest] == nil && len(running) < maxInterests {
			running[interest] = startFollower(asTenant, target, interest, interests[interest], func() { f.enqueue(app) })
		}
	}
	if len(running) > 0 {
		f.of[app] = running
	} else {
		delete(f.of, app)
	}
}

// Unfollow ends all that an Application waits for, and forgets its pace.
func (c *Cluster) Unfollow(ctx context.Context, app types.NamespacedName) {
	c.Follow(ctx, app, nil)
	c.Pace(app, 0)
}

// TakeChanged reports whether an object of any of the interests has changed since this was last asked.
func (c *Cluster) TakeChanged(app types.NamespacedName, interests map[live.Interest]string) (changed bool) {
	c.followers.mu.Lock()
	defer c.followers.mu.Unlock()
	for interest := range interests {
		if f := c.followers.of[app][interest]; f != nil {
			changed = f.changed.Swap(false) || changed
		}
	}
	return changed
}

func (f *followers) start(ctx context.Context, enqueue func(types.NamespacedName)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lifetime, f.enqueue, f.of = ctx, enqueue, map[types.NamespacedName]map[live.Interest]*follower{}
}

// targetsOf leaves out the interests whose cluster or kind is not known, and those that PodProblem watches.
func (c *Cluster) targetsOf(ctx context.Context, interests map[live.Interest]string) map[live.Interest]target {
	targets, identity := map[live.Interest]target{}, identityIn(ctx)
	for interest := range interests {
		v, mapping, err := c.mapping(interest.Ref)
		if err != nil || interest.ProblemsOnly {
			continue
		}
		t := target{view: v, resource: mapping.Resource, identity: identity}
		if isNamespaced(mapping) {
			t.namespace = interest.Namespace
		}
		targets[interest] = t
	}
	return targets
}

func startFollower(ctx context.Context, t target, interest live.Interest, since string, enqueue func()) *follower {
	ctx, stop := context.WithCancel(ctx)
	f := &follower{target: t, ctx: ctx, stop: stop}
	go func() {
		defer stop()
		if member := t.view.connection; member != nil {
			defer context.AfterFunc(member.Lifetime(), stop)()
		}
		_ = panics.Catch(func() { // As after any other end, the next call of Follow starts a new watch.
			notifyOfChanges(ctx, t.view.client.Resource(t.resource).Namespace(t.namespace), interest, since, func() {
				f.changed.Store(true)
				enqueue()
			})
		})
	}()
	return f
}
