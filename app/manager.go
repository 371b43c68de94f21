package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"mizzen.dev/mizzen/api"
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/hooks"
	"mizzen.dev/mizzen/internal/kube/wire"
	"mizzen.dev/mizzen/internal/process/shard"
	"mizzen.dev/mizzen/internal/process/version"
)

// stopMargin is how long caches and servers get to stop, after reconciles have had their graceful period.
const stopMargin = 10 * time.Second

// manager is controller-runtime's, and knows whether its caches have been filled.
type manager struct {
	ctrl.Manager
	synced syncedFlag
	// lease is nil without leader election.
	lease *shard.Lock
}

func newManager(ctx context.Context, conn *connection, s config.Settings) (*manager, error) {
	// This check runs ahead of the other pre-start hooks, because no cache can be set up for a kind that is missing.
	if err := hooks.Run(ctx, hooks.KindsServed{Mapper: conn.mapper}); err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), api.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	lease, err := newLease(conn, s)
	if err != nil {
		return nil, err
	}
	inner, err := ctrl.NewManager(conn.config, managerOptions(conn, scheme, lease, s))
	if err != nil {
		return nil, fmt.Errorf("setting up the manager: %w", err)
	}
	// Asking now, and not when a controller starts, makes a standby fill its caches too.
	for _, object := range cachedKinds() {
		if _, err := inner.GetCache().GetInformer(ctx, object); err != nil {
			return nil, fmt.Errorf("setting up the cache of %T: %w", object, err)
		}
	}
	m := &manager{Manager: inner, lease: lease}
	return m, inner.Add(&m.synced)
}

func managerOptions(conn *connection, scheme *runtime.Scheme, lease *shard.Lock, s config.Settings) ctrl.Options {
	election, log := s.LeaderElection, klog.Background()
	o := ctrl.Options{
		Scheme:         scheme,
		Logger:         log.WithSink(withoutFalseAlarm{log.GetSink()}),
		MapperProvider: conn.provideMapper,
		Cache:          cacheOptions(s),
		NewCache:       newCache(s),
		NewClient:      wire.NewClient,
		Client:         client.Options{Cache: &client.CacheOptions{DisableFor: uncachedKinds()}},
		Metrics:        metricsserver.Options{BindAddress: "0"}, // See endpoints.
		WebhookServer:  newWebhookServer(s.Webhook),

		LeaderElectionID: leaseName(s, version.Version), // Labels the metric leader_election_master_status.
		LeaseDuration:    &election.LeaseDuration,
		RenewDeadline:    &election.RenewDeadline,
		RetryPeriod:      &election.RetryPeriod,

		GracefulShutdownTimeout: new(s.Application.GracePeriod + stopMargin),
	}
	if lease != nil {
		o.LeaderElection, o.LeaderElectionResourceLockInterface = true, lease
	}
	return o
}

// uncachedKinds are read from the server, since reading one through the cache would load every object of its kind.
func uncachedKinds() []client.Object { return []client.Object{&corev1.ConfigMap{}, &corev1.Secret{}} }

// readyChecks do not ask who leads: a standby that is not ready would block every rolling update.
func (m *manager) readyChecks(ctx context.Context, s config.Settings) map[string]healthz.Checker {
	checks := map[string]healthz.Checker{
		"caches":   m.synced.check,
		"shutdown": func(*http.Request) error { return ctx.Err() },
	}
	if servesWebhooks(s) {
		checks["webhook"] = m.GetWebhookServer().StartedChecker()
	}
	return checks
}

// run blocks until ctx has ended and the controllers have stopped, or the Lease is lost.
func (m *manager) run(ctx context.Context) error {
	stopped := make(chan error, 1)
	go func() { stopped <- m.Start(ctx) }()
	var lapsed <-chan struct{}
	if m.lease != nil {
		lapsed = m.lease.Fence.Done()
	}
	var err error
	select {
	case err = <-stopped:
	case <-lapsed:
		// Exit now. The elector would keep trying until its renew deadline, and the fence does not stop a step's calls to other
		// servers.
		return errors.New("leader election lost: the Lease has run out, or another process has it")
	case <-ctx.Done():
		if !m.synced.Load() {
			// Start would wait for the caches for ever. Nothing needs to be stopped, since leader election begins only after
			// they have synced.
			return nil
		}
		err = <-stopped
	}
	if err == nil && m.lease != nil {
		m.lease.Fence.Shut()
		releaseLease(context.WithoutCancel(ctx), m.lease.Interface)
	}
	return err
}

// syncedFlag is a runnable that needs no Lease. The manager starts those once its caches are filled.
type syncedFlag struct{ atomic.Bool }

func (f *syncedFlag) NeedLeaderElection() bool { return false }

func (f *syncedFlag) Start(context.Context) error {
	f.Store(true)
	klog.InfoS("Caches are synced")
	return nil
}

func (f *syncedFlag) check(*http.Request) error {
	if !f.Load() {
		return errors.New("not synced yet")
	}
	return nil
}
