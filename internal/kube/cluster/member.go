package cluster

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const (
	// probePeriod is the longest that a member goes without a probe, and minProbeGap the shortest.
	probePeriod = 10 * time.Second
	minProbeGap = 250 * time.Millisecond
)

var errDetached = errors.New("it is no longer a member")

// member is one cluster: its registration, its rate limit, and the connection that its probes keep or replace.
type member struct {
	name     string
	options  FleetOptions
	limiter  flowcontrol.RateLimiter
	announce func()
	// probeRequests asks for a probe now.
	probeRequests chan struct{}
	// probed is closed once the first probe has ended.
	probed      chan struct{}
	startProbes func()
	stop        context.CancelFunc

	mu           sync.Mutex
	registration Registration
	// connection is nil when err is not.
	connection *Connection
	err        error
}

func newMember(ctx context.Context, r Registration, options FleetOptions, announce func()) *member {
	m := &member{
		name: r.Name, options: options, announce: announce, registration: r,
		limiter: flowcontrol.NewFakeAlwaysRateLimiter(), probeRequests: make(chan struct{}, 1), probed: make(chan struct{}),
	}
	if options.QPS > 0 {
		m.limiter = flowcontrol.NewTokenBucketRateLimiter(options.QPS, options.Burst)
	}
	ctx, m.stop = context.WithCancel(ctx)
	m.startProbes = sync.OnceFunc(func() { go m.keepProbing(ctx) })
	return m
}

func (m *member) registered() Registration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.registration
}

// update takes a new version of the Secret, and reports whether it is another Secret or has other labels.
// The old credentials serve until the new ones have been tried.
func (m *member) update(r Registration) (changed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !r.equal(m.registration.Access) {
		m.requestProbe()
	}
	changed, m.registration = r.UID != m.registration.UID || !maps.Equal(r.Labels, m.registration.Labels), r
	return changed
}

func (m *member) connect() (*Connection, error) {
	m.startProbes()
	<-m.probed
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.connection, m.err
}

func (m *member) requestProbe() {
	select {
	case m.probeRequests <- struct{}{}:
	default:
	}
}

func (m *member) keepProbing(ctx context.Context) {
	markProbed := sync.OnceFunc(func() { close(m.probed) })
	defer markProbed()
	defer m.recordProbe(nil, errDetached)
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[string](minProbeGap, probePeriod)
	for first := true; ; first = false {
		connection, err := m.probe(ctx)
		if ctx.Err() != nil {
			return
		}
		changed := m.recordProbe(connection, err)
		markProbed()
		if changed && !first {
			m.announce()
		}
		next := probePeriod
		if err != nil {
			next = retries.When(m.name)
		} else {
			retries.Forget(m.name)
		}
		if !pause(ctx, minProbeGap, nil) || !pause(ctx, next-minProbeGap, m.probeRequests) {
			return
		}
	}
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, length time.Duration, cutShort <-chan struct{}) bool {
	select {
	case <-time.After(length):
	case <-cutShort:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// probe returns a connection that has just answered: the present one if it still fits the Secret.
func (m *member) probe(ctx context.Context) (*Connection, error) {
	m.mu.Lock()
	connection, access := m.connection, m.registration.Access
	m.mu.Unlock()
	if connection != nil && connection.access.equal(access) {
		return connection, connection.probe(ctx)
	}
	connection, err := newConnection(ctx, m, access)
	if err != nil {
		return nil, err
	}
	err = connection.probe(ctx)
	if err != nil {
		connection.shutDown(err)
	}
	return connection, err
}

// recordProbe stores the outcome of a probe, and reports whether the member's state has changed.
func (m *member) recordProbe(connection *Connection, cause error) (changed bool) {
	var err error
	if cause != nil {
		connection, err = nil, &UnreachableError{Cluster: m.name, Cause: cause}
	}
	m.mu.Lock()
	before, wasDown := m.connection, m.err
	m.connection, m.err = connection, err
	m.mu.Unlock()
	if before != nil && before != connection {
		before.shutDown(err)
	}
	switch {
	case errors.Is(cause, errDetached):
	case err != nil && (wasDown == nil || wasDown.Error() != err.Error()):
		klog.ErrorS(cause, "A member cluster is unreachable", "cluster", m.name)
		return true
	case err == nil && before != connection:
		klog.InfoS("Connected to a member cluster", "cluster", m.name, "host", connection.Config.Host)
		return true
	}
	return false
}
