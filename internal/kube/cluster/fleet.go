package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/transport"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/api/oam"
)

const defaultProbeTimeout = 10 * time.Second

// FleetOptions say where members are registered and how they are spoken to.
type FleetOptions struct {
	// Namespace is the system namespace. It holds the records of abandoned clusters and, beside the gateway's, cluster Secrets.
	Namespace string
	// Gateway is used if it has a URL.
	Gateway   Gateway
	UserAgent string
	// QPS and Burst are the rate limit of each member. A QPS of zero means none.
	QPS      float32
	Burst    int
	Timeouts Timeouts
	// ProbeTimeout is how long a member may take to say its version before it counts as down.
	ProbeTimeout time.Duration
	// Metrics, if set, times the requests.
	Metrics *RequestMetrics
	// Mapper, if set, is used in place of every member's own discovery.
	Mapper meta.RESTMapper
	// Wrap, if set, sees each request after the rate limit and just before it is sent.
	Wrap transport.WrapperFunc
}

// Fleet is the member clusters. A member is left alone until it is first asked for, and probed from then on.
// A nil Fleet has no members, and says that they are off.
type Fleet struct {
	options FleetOptions
	// tried is closed once the Secrets have been listed, or could not be.
	tried     chan struct{}
	markTried func()

	mu      sync.RWMutex
	members map[string]*member
	// listErr is set until the Secrets have been listed.
	listErr   error
	abandoned map[string]bool
	listeners []func(name string)
}

// NewFleet returns a Fleet that waits for Load or Watch.
func NewFleet(options FleetOptions) *Fleet {
	options.ProbeTimeout = cmp.Or(options.ProbeTimeout, defaultProbeTimeout)
	f := &Fleet{options: options, tried: make(chan struct{}), members: map[string]*member{}}
	f.markTried = sync.OnceFunc(func() { close(f.tried) })
	return f
}

// OnChange has a function called whenever a member joins, leaves, is abandoned or relabelled, goes down, or gets a new
// connection. The function must not block.
func (f *Fleet) OnChange(listener func(name string)) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listeners = append(f.listeners, listener)
}

func (f *Fleet) announce(name string) {
	f.mu.RLock()
	listeners := f.listeners
	f.mu.RUnlock()
	for _, listener := range listeners {
		listener(name)
	}
}

// Members returns the members by name. The hub cluster is not among them.
func (f *Fleet) Members() ([]Registration, error) {
	if f == nil {
		return nil, nil
	}
	<-f.tried
	f.mu.RLock()
	defer f.mu.RUnlock()
	var all []Registration
	for _, name := range slices.Sorted(maps.Keys(f.members)) {
		all = append(all, f.members[name].registered())
	}
	return all, f.listErr
}

// Connect returns the connection to a member, or an UnreachableError or UnknownError. It blocks only until the member's first
// probe has ended.
func (f *Fleet) Connect(name string) (*Connection, error) {
	if f == nil {
		return nil, &UnreachableError{Cluster: name, Cause: ErrDisabled}
	}
	<-f.tried
	f.mu.RLock()
	m, listErr, abandoned := f.members[name], f.listErr, f.abandoned[name]
	f.mu.RUnlock()
	switch {
	case listErr != nil:
		return nil, &UnreachableError{Cluster: name, Cause: listErr}
	case m == nil:
		return nil, &UnknownError{Cluster: name, Abandoned: abandoned}
	}
	return m.connect()
}

// Health returns nil if a member answers, or else why it does not.
func (f *Fleet) Health(name string) error {
	_, err := f.Connect(name)
	return err
}

// Has reports whether a cluster is a member.
func (f *Fleet) Has(name string) bool {
	if f == nil {
		return false
	}
	<-f.tried
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.members[name] != nil
}

// IsAbandoned reports whether a cluster is not a member, and has been recorded as abandoned.
func (f *Fleet) IsAbandoned(name string) bool {
	if f == nil || name == "" || name == oam.LocalCluster {
		return false
	}
	<-f.tried
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.listErr == nil && f.abandoned[name] && f.members[name] == nil
}

// Close ends the probes and the connections.
func (f *Fleet) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.members {
		m.stop()
	}
}

// register replaces the members.
func (f *Fleet) register(all []Registration) {
	var changed []string
	members := make(map[string]*member, len(all))
	f.mu.Lock()
	for _, r := range all {
		m := f.members[r.Name]
		switch {
		case m == nil:
			m = newMember(context.Background(), r, f.options, func() { f.announce(r.Name) })
			klog.InfoS("Found a member cluster", "cluster", r.Name)
			changed = append(changed, r.Name)
		case m.update(r):
			changed = append(changed, r.Name)
		}
		members[r.Name] = m
	}
	for name, m := range f.members {
		if members[name] == nil {
			klog.InfoS("A member cluster has left", "cluster", name)
			m.stop()
			changed = append(changed, name)
		}
	}
	f.members, f.listErr = members, nil
	f.mu.Unlock()
	for _, name := range changed {
		f.announce(name)
	}
}

// abandon replaces the names of the clusters that are given up.
func (f *Fleet) abandon(names map[string]bool) {
	f.mu.Lock()
	before := f.abandoned
	f.abandoned = names
	f.mu.Unlock()
	for name := range names {
		if !before[name] {
			f.announce(name)
		}
	}
}
