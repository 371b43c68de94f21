// Package certs manages the certificates of the webhooks and of a cluster gateway, and the CA bundles by which the API server trusts them.
//
// Every replica runs a Rotator, and none leads. Each reconcile reads from the API server and writes under an optimistic lock,
// so replicas agree. A certificate is served only once its CA has been in the bundles for a while, unless the previous
// certificate is unusable.
package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"
)

const (
	// resyncInterval is for what becomes due with time, such as a renewal. Changes are watched.
	resyncInterval = 10 * time.Minute
	retryAfter     = 2 * time.Second
	// Reconciles are rate-limited, in case another program keeps undoing them.
	reconcilesPerSecond, reconcileBurst = 2, 20
)

// Options say what a Rotator looks after.
type Options struct {
	Target Target
	// Secret is where the Rotator stores a certificate of its own making. If it is zero, the certificate is in Dir.
	Secret types.NamespacedName
	Dir    string
	// SharedWithKubeVela says that vela-core may have written the Secret, and may use it again.
	SharedWithKubeVela bool
}

// Rotator is a runnable for a controller manager.
type Rotator struct {
	api         kubernetes.Interface
	options     Options
	changed     chan struct{}
	stableTimer stableTimer

	serving atomic.Pointer[tls.Certificate]
	bundle  atomic.Pointer[[]byte]
	// hasBundle is closed once bundle is set.
	hasBundle chan struct{}
	ready     atomic.Bool
}

// NewRotator returns a Rotator that does nothing until it is started.
func NewRotator(api kubernetes.Interface, o Options) *Rotator {
	return &Rotator{api: api, options: o, changed: make(chan struct{}, 1), hasBundle: make(chan struct{})}
}

// GetCertificate is for a tls.Config. It serves the certificate of Options.Secret, which never touches the disk.
func (r *Rotator) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := r.serving.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, errors.New("there is no certificate yet")
}

// Bundle returns the CAs by which a client can trust the certificate. Before the first reconcile, it waits.
func (r *Rotator) Bundle(ctx context.Context) ([]byte, error) {
	select {
	case <-r.hasBundle:
		return *r.bundle.Load(), nil
	case <-ctx.Done():
		return nil, fmt.Errorf("the Secret %s has no certificate yet; the controller's log says why", r.options.Secret)
	}
}

// Ready is true from the moment that the bundles have once been right.
func (r *Rotator) Ready() bool { return r.ready.Load() }

// NeedLeaderElection is false, because a standby answers admission requests too.
func (r *Rotator) NeedLeaderElection() bool { return false }

// Start blocks until ctx ends.
func (r *Rotator) Start(ctx context.Context) error {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	for _, watch := range r.watches() {
		watchers.Go(func() { watch(ctx) })
	}
	pace := flowcontrol.NewTokenBucketRateLimiter(reconcilesPerSecond, reconcileBurst)
	for pace.Wait(ctx) == nil {
		next, err := r.reconcile(ctx)
		switch {
		case err == nil:
			r.ready.Store(true)
		case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || ctx.Err() != nil:
			continue // Another replica was first.
		default:
			klog.ErrorS(err, "Cannot keep a certificate and its CA bundles")
			next = retryAfter
		}
		select {
		case <-ctx.Done():
		case <-r.changed:
		case <-time.After(next):
		}
	}
	return nil
}

func (r *Rotator) makesOwn() bool { return r.options.Secret.Name != "" }

// reconcile reads the target before the certificate. So a bundle from an older Secret can never replace one from a
// newer: the write would have a stale resource version.
func (r *Rotator) reconcile(ctx context.Context) (next time.Duration, err error) {
	found, err := r.options.Target.read(ctx, r.api)
	if err != nil {
		return 0, err
	}
	source := r.mountedBundle
	if r.makesOwn() {
		source = r.ownBundle
	}
	bundle, next, err := source(ctx, found)
	if err != nil {
		return 0, err
	}
	if r.bundle.Swap(&bundle) == nil {
		close(r.hasBundle)
	}
	return next, found.publish(ctx, bundle)
}

func (r *Rotator) watches() (watches []func(context.Context)) {
	objects := r.options.Target.watches(r.api)
	if r.makesOwn() {
		objects = append(objects, watchOne(r.api.CoreV1().RESTClient(), "secrets", r.options.Secret, &corev1.Secret{}))
	} else {
		watches = append(watches, r.watchFiles)
	}
	for _, object := range objects {
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: object.source, ObjectType: object.kind,
			Handler: cache.ResourceEventHandlerFuncs{
				AddFunc: func(any) { r.wake() }, UpdateFunc: func(_, _ any) { r.wake() }, DeleteFunc: func(any) { r.wake() },
			},
		})
		watches = append(watches, informer.RunWithContext)
	}
	return watches
}

func (r *Rotator) watchFiles(ctx context.Context) {
	var last string
	wait.UntilWithContext(ctx, func(context.Context) {
		if authorities, err := readAuthorities(r.options.Dir); err == nil && string(authorities) != last {
			last = string(authorities)
			r.wake()
		}
	}, fileInterval)
}

func (r *Rotator) wake() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// stableTimer measures how long this replica has seen the same state.
type stableTimer struct {
	state string
	since time.Time
}

func (c *stableTimer) observe(state string, now time.Time) time.Duration {
	if state != c.state || c.since.IsZero() {
		c.state, c.since = state, now
	}
	return now.Sub(c.since)
}
