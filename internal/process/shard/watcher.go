package shard

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

const (
	// tick is how often the observed Leases are checked for expiry. That takes no request.
	tick = 100 * time.Millisecond
	// readTimeout bounds a wait for the API server, after which the next try begins.
	readTimeout = 5 * time.Second
)

// LeaseWatcherOptions say where the Leases are.
type LeaseWatcherOptions struct {
	Namespace string
	// MasterLease is the name of the master's. The others append their ids to it.
	MasterLease string
	// Self is this process's shard. Only the master follows other Leases than its own.
	Self        string
	Schedulable []string
	// LeaseDuration and RetryPeriod are this process's, and are assumed for shards that have not been seen yet.
	LeaseDuration, RetryPeriod time.Duration
}

// LeaseName is KubeVela's name for a shard's Lease.
func LeaseName(masterLease, id string) string {
	if id == Master {
		return masterLease
	}
	return masterLease + "-" + id
}

// LeaseWatcher watches the shards' Leases. A standby has one too, and so knows which shards are dead as soon as it leads.
type LeaseWatcher struct {
	client  coordinationclient.CoordinationV1Interface
	options LeaseWatcherOptions
	view    atomic.Pointer[View]
	changes chan struct{}
	listed  chan struct{}

	mu   sync.Mutex
	seen map[string]*observedLease
}

// NewLeaseWatcher returns a LeaseWatcher that knows no shard until it is started.
func NewLeaseWatcher(client coordinationclient.CoordinationV1Interface, options LeaseWatcherOptions) *LeaseWatcher {
	r := &LeaseWatcher{client: client, options: options, changes: make(chan struct{}, 1), listed: make(chan struct{}), seen: map[string]*observedLease{}}
	r.view.Store(&View{})
	return r
}

// View returns the shards as they are now.
func (r *LeaseWatcher) View() *View { return r.view.Load() }

// Changes notifies one reader that the view has changed.
func (r *LeaseWatcher) Changes() <-chan struct{} { return r.changes }

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (*LeaseWatcher) NeedLeaderElection() bool { return false }

// Start blocks until ctx ends.
func (r *LeaseWatcher) Start(ctx context.Context) error {
	which := fields.Everything()
	if r.options.Self != Master {
		which = fields.OneTermEqualSelector("metadata.name", LeaseName(r.options.MasterLease, r.options.Self))
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(r.client.RESTClient(), "leases", r.options.Namespace, which),
		ObjectType:    &coordinationv1.Lease{},
		Handler: cache.ResourceEventHandlerDetailedFuncs{
			AddFunc:    func(item any, initial bool) { r.event(item, item.(*coordinationv1.Lease), initial) },
			UpdateFunc: func(_, item any) { r.event(item, item.(*coordinationv1.Lease), false) },
			DeleteFunc: func(item any) { r.event(item, nil, false) },
		},
	})
	go informer.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil
	}
	close(r.listed)
	began := time.Now()
	if r.options.Self == Master {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			r.confirmOverdue(ctx)
			r.publish(time.Since(began))
		}, tick)
	}
	return nil
}

func (r *LeaseWatcher) event(item any, lease *coordinationv1.Lease, initial bool) {
	name, err := cache.DeletionHandlingObjectToName(item)
	id, isShards := strings.CutPrefix(name.Name, r.options.MasterLease+"-")
	if name.Name == r.options.MasterLease {
		id = Master
	} else if err != nil || !isShards || id == Master {
		return
	}
	var grace time.Duration
	if initial {
		grace = r.options.LeaseDuration // When all shards start together, the first must not take everything.
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen[id] == nil {
		r.seen[id] = &observedLease{}
	}
	r.seen[id].observe(lease, time.Now(), grace)
}

// confirmOverdue asks the server before it calls a shard dead, since the silence may be that of our own watch.
func (r *LeaseWatcher) confirmOverdue(ctx context.Context) {
	var overdue []string
	r.mu.Lock()
	for id, s := range r.seen {
		if !s.dead && time.Now().After(s.overdueAt) {
			overdue = append(overdue, id)
		}
	}
	r.mu.Unlock()
	for _, id := range overdue {
		_, err := r.IsStillDead(ctx, id)
		if err == nil || ctx.Err() != nil {
			continue
		}
		klog.ErrorS(err, "Could not tell whether a shard is dead", "shard", id)
		r.mu.Lock()
		r.seen[id].overdueAt = later(r.seen[id].overdueAt, time.Now().Add(r.options.RetryPeriod))
		r.mu.Unlock()
	}
}

// IsStillDead reads a shard's Lease from the server. If it returns true, any process must take the Lease again before it works
// as that shard.
func (r *LeaseWatcher) IsStillDead(ctx context.Context, id string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	asked := time.Now()
	lease, err := r.client.Leases(r.options.Namespace).Get(ctx, LeaseName(r.options.MasterLease, id), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		lease = nil
	} else if err != nil {
		return false, fmt.Errorf("reading the Lease of shard %s: %w", id, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.seen[id]
	if s == nil {
		return lease == nil && r.View().Aged, nil
	}
	s.observe(lease, time.Now(), 0)
	if asked.After(s.overdueAt) {
		s.dead, s.liveSince = true, time.Time{}
	}
	return s.dead, nil
}

func (r *LeaseWatcher) publish(age time.Duration) {
	view := &View{Shards: map[string]Status{}, Schedulable: r.options.Schedulable, Aged: age > r.options.LeaseDuration}
	unproven, now := false, time.Now()
	r.mu.Lock()
	maps.DeleteFunc(r.seen, func(_ string, s *observedLease) bool { return s.isGone() })
	for id, s := range r.seen {
		view.Shards[id] = s.status(id, now)
		unproven = unproven || s.holder != "" && s.liveSince.IsZero()
	}
	r.mu.Unlock()
	before := r.View()
	view.Complete = before.Complete || !unproven || age > 2*r.options.RetryPeriod+time.Second
	if view.equal(before) {
		return
	}
	for id, status := range view.Shards {
		if state := status.State; state != before.Shards[id].State && state != Silent {
			klog.InfoS("A shard has changed", "shard", id, "live", state == Live)
		}
	}
	r.view.Store(view)
	select {
	case r.changes <- struct{}{}:
	default:
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
