// Package certs keeps the webhooks' certificate, and the CA bundles by which the API server trusts it.
//
// Every replica runs a Keeper, and none leads. Each pass reads from the API server and writes under an optimistic
// lock, so replicas agree. A certificate is served only once its CA has been in the bundles for a while, unless the
// one before it is of no use.
package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"
)

const (
	// passInterval is for what comes due with time. Changes are watched.
	passInterval = 10 * time.Minute
	retryAfter   = 2 * time.Second
	// Passes are paced, in case another program keeps undoing them.
	passesPerSecond, passBurst = 2, 20
)

// Options say what a Keeper looks after.
type Options struct {
	// Configuration names both the mutating and the validating webhook configuration.
	Configuration string
	// Secret is where the Keeper stores a certificate of its own making. If it is zero, the certificate is in Dir.
	Secret types.NamespacedName
	Dir    string
}

// Keeper is a runnable for a controller manager.
type Keeper struct {
	api     kubernetes.Interface
	options Options
	changed chan struct{}
	calm    calm

	serving atomic.Pointer[tls.Certificate]
	ready   atomic.Bool
}

// NewKeeper returns a Keeper that does nothing until it is started.
func NewKeeper(api kubernetes.Interface, o Options) *Keeper {
	return &Keeper{api: api, options: o, changed: make(chan struct{}, 1)}
}

// GetCertificate is for a tls.Config. It serves the certificate of Options.Secret, which never touches the disk.
func (k *Keeper) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := k.serving.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, errors.New("there is no certificate yet")
}

// Ready is true from the moment that the bundles have once been right.
func (k *Keeper) Ready() bool { return k.ready.Load() }

// NeedLeaderElection is false, because a standby answers admission requests too.
func (k *Keeper) NeedLeaderElection() bool { return false }

// Start blocks until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	for _, watch := range k.watches() {
		watchers.Go(func() { watch(ctx) })
	}
	pace := flowcontrol.NewTokenBucketRateLimiter(passesPerSecond, passBurst)
	for pace.Wait(ctx) == nil {
		next, err := k.pass(ctx)
		switch {
		case err == nil:
			k.ready.Store(true)
		case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || ctx.Err() != nil:
			continue // Another replica was first.
		default:
			klog.ErrorS(err, "Cannot keep the webhook certificate and its CA bundles")
			next = retryAfter
		}
		select {
		case <-ctx.Done():
		case <-k.changed:
		case <-time.After(next):
		}
	}
	return nil
}

func (k *Keeper) makesOwn() bool { return k.options.Secret.Name != "" }

// pass reads the configurations before the certificate, so that a bundle from an older Secret can never replace
// one from a newer: its lock would be stale.
func (k *Keeper) pass(ctx context.Context) (next time.Duration, err error) {
	found, err := k.readConfigurations(ctx)
	if err != nil {
		return 0, err
	}
	source := k.mountedBundle
	if k.makesOwn() {
		source = k.ownBundle
	}
	bundle, next, err := source(ctx, found)
	if err != nil {
		return 0, err
	}
	return next, k.publish(ctx, found, bundle)
}

func (k *Keeper) watches() []func(context.Context) {
	registration := k.api.AdmissionregistrationV1().RESTClient()
	source := k.watchFiles
	if secret := k.options.Secret; k.makesOwn() {
		source = k.watch(k.api.CoreV1().RESTClient(), "secrets", secret, &corev1.Secret{})
	}
	name := types.NamespacedName{Name: k.options.Configuration}
	return []func(context.Context){
		source,
		k.watch(registration, mutating, name, &admissionv1.MutatingWebhookConfiguration{}),
		k.watch(registration, validating, name, &admissionv1.ValidatingWebhookConfiguration{}),
	}
}

// watch follows one object by name, so that no other Secret is ever held.
func (k *Keeper) watch(api cache.Getter, resource string, name types.NamespacedName, kind runtime.Object) func(context.Context) {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(api, resource, name.Namespace, fields.OneTermEqualSelector("metadata.name", name.Name)),
		ObjectType:    kind,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { k.wake() }, UpdateFunc: func(_, _ any) { k.wake() }, DeleteFunc: func(any) { k.wake() },
		},
	})
	return informer.RunWithContext
}

func (k *Keeper) watchFiles(ctx context.Context) {
	var last string
	wait.UntilWithContext(ctx, func(context.Context) {
		if authorities, err := readAuthorities(k.options.Dir); err == nil && string(authorities) != last {
			last = string(authorities)
			k.wake()
		}
	}, fileInterval)
}

func (k *Keeper) wake() {
	select {
	case k.changed <- struct{}{}:
	default:
	}
}

// calm measures how long this replica has seen the same state.
type calm struct {
	state string
	since time.Time
}

func (c *calm) observe(state string, now time.Time) time.Duration {
	if state != c.state || c.since.IsZero() {
		c.state, c.since = state, now
	}
	return now.Sub(c.since)
}
