package objcache

import (
	"context"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/process/panics"
)

// maxInterests bounds the watches that one Application holds. Polling covers the rest.
const maxInterests = 32

// followers watches objects that Applications wait for but do not own. An event only wakes; nothing is kept of it.
type followers struct {
	mu sync.Mutex
	// start is nil until the cluster is started.
	start func(app types.NamespacedName, tenant *user.DefaultInfo, resource dynamic.ResourceInterface, interest live.Interest, since string) *follower
	of    map[types.NamespacedName]map[live.Interest]*follower
}

type follower struct {
	stop  context.CancelFunc
	ended <-chan struct{}
	news  atomic.Bool
	// identity is that of the tenant as whom it watches, if any.
	identity string
}

// Follow replaces what an Application waits for. Each interest comes with the version that was seen, if one was.
// A watch that cannot be had is not an error, so whoever waits also polls. The watches outlast ctx, and act as its tenant.
func (c *Cluster) Follow(ctx context.Context, app types.NamespacedName, interests map[live.Interest]string) {
	f, identity := &c.followers, identityIn(ctx)
	resources := map[live.Interest]dynamic.ResourceInterface{}
	for interest := range interests {
		if resource, err := c.Resource(interest.Ref); err == nil { // outside the lock, since it may ask the server
			resources[interest] = resource
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	kept := map[live.Interest]*follower{}
	for interest, old := range f.of[app] {
		select {
		case <-old.ended:
		default:
			if resources[interest] == nil || old.identity != identity {
				old.stop()
			} else {
				kept[interest] = old
			}
		}
	}
	for interest, resource := range resources {
		if kept[interest] == nil && len(kept) < maxInterests && f.start != nil {
			kept[interest] = f.start(app, cluster.TenantOf(ctx), resource, interest, interests[interest])
			kept[interest].identity = identity
		}
	}
	if delete(f.of, app); len(kept) > 0 {
		f.of[app] = kept
	}
}

// TakeNews reports whether any of the interests has woken the Application since this was last asked.
func (c *Cluster) TakeNews(app types.NamespacedName, interests map[live.Interest]string) (news bool) {
	c.followers.mu.Lock()
	defer c.followers.mu.Unlock()
	for interest := range interests {
		if f := c.followers.of[app][interest]; f != nil && f.news.Swap(false) {
			news = true
		}
	}
	return news
}

func (f *followers) begin(ctx context.Context, wake func(types.NamespacedName)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.of = map[types.NamespacedName]map[live.Interest]*follower{}
	f.start = func(app types.NamespacedName, tenant *user.DefaultInfo, resource dynamic.ResourceInterface, interest live.Interest, since string) *follower {
		ctx, stop := context.WithCancel(cluster.ForTenant(ctx, tenant))
		started := &follower{stop: stop, ended: ctx.Done()}
		go func() {
			defer stop()
			_ = panics.Catch(func() { // As after any other end, the next reconcile starts a new watch.
				follow(ctx, resource, interest, since, func() {
					started.news.Store(true)
					wake(app)
				})
			})
		}()
		return started
	}
}

// follow starts from the present, so that no version can be too old, and passes over what has been seen already.
func follow(ctx context.Context, resource dynamic.ResourceInterface, interest live.Interest, since string, wake func()) {
	options := metav1.ListOptions{LabelSelector: interest.Labels}
	if interest.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", interest.Name).String()
	}
	events, err := resource.Watch(ctx, options)
	if err != nil {
		return
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		object, err := meta.Accessor(event.Object)
		if err != nil || event.Type == watch.Error {
			return
		}
		if event.Type != watch.Added || since == "" || isNewer(object.GetResourceVersion(), since) {
			wake()
		}
	}
}
