package app

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/controller/application"
	"mizzen.dev/mizzen/internal/controller/discovery"
	"mizzen.dev/mizzen/internal/controller/operators"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/lifecycle"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// hookCallsPerWorker sizes what one extension is asked at once. A call that takes long holds no worker, so there can be more of them.
const hookCallsPerWorker = 4

// syncedIfNoCRD handles a failed list. Only a missing CRD proves that there are no such objects, so that the empty cache is right.
func syncedIfNoCRD(state *external.SyncState) func(error) {
	return func(err error) {
		if meta.IsNoMatchError(err) {
			state.MarkSynced()
		} else {
			state.SetSyncError(err)
		}
	}
}

// addRuntimeExtensions fills the registry once this process leads its shard. Only the master asks the servers for their handlers.
func addRuntimeExtensions(mgr ctrl.Manager, s config.Settings) (*lifecycle.Registry, error) {
	registry := lifecycle.NewRegistry(mgr.GetAPIReader(), hookCallsPerWorker*s.Application.Workers)
	options := discovery.Options{
		WarmUpInterval: s.Extensions.WarmUpInterval, WarmUpTimeout: s.Extensions.WarmUpTimeout,
		Strict: s.Extensions.WarmUp == config.WarmUpStrict, Period: s.Extensions.DiscoveryPeriod,
	}
	return registry, mgr.Add(ctrlmanager.RunnableFunc(func(ctx context.Context) error {
		if !awaitKinds(ctx, mgr, "runtime extensions", syncedIfNoCRD(registry.SyncState), &extensions.RuntimeExtensionList{}) {
			return nil
		}
		if err := registry.Follow(ctx, mgr.GetCache()); err != nil {
			return unlessStopping(ctx, err)
		}
		if !s.Sharding.IsMaster() {
			registry.MarkSynced()
			return nil
		}
		if err := discovery.WarmUp(ctx, mgr, registry, options); err != nil || ctx.Err() != nil {
			return unlessStopping(ctx, err)
		}
		registry.MarkSynced()
		return addLate(ctx, mgr, func(mgr ctrl.Manager) error { return discovery.Add(mgr, registry, options) })
	}))
}

// addOperators starts nothing but one watch until there is a registration.
func addOperators(mgr ctrl.Manager, fleet *cluster.Fleet, key *encryption.Key, authors *tenancy.Authors, s config.Settings) (*operator.Index, error) {
	index := operator.NewIndex(mgr.GetCache())
	return index, mgr.Add(ctrlmanager.RunnableFunc(func(ctx context.Context) error {
		if !awaitKinds(ctx, mgr, "operators on demand", syncedIfNoCRD(index.SyncState), &extensions.OperatorRegistrationList{}) {
			return nil
		}
		if err := index.Follow(ctx, &extensions.OperatorRegistration{}); err != nil {
			return unlessStopping(ctx, err)
		}
		index.MarkSynced()
		if !index.AwaitAny(ctx) || !awaitKinds(ctx, mgr, "operators on demand", nil, &extensions.OperatorInstallationList{}, &extensions.ApplicationStateList{}) {
			return nil
		}
		if err := index.Follow(ctx, &extensions.OperatorInstallation{}); err != nil || !s.Sharding.IsMaster() {
			return unlessStopping(ctx, err)
		}
		return addLate(ctx, mgr, func(mgr ctrl.Manager) error {
			return operators.Add(mgr, index, fleet, operators.Options{
				OperatorNamespace: s.External.OperatorNamespace, SystemNamespace: s.Definitions.SystemNamespace,
				Workers: s.Operators.Workers, RequiredWorkers: s.Operators.RequiredWorkers, StateWorkers: s.Operators.StateWorkers,
				Timeout: s.Application.ReconcileTimeout, SyncTimeout: s.Operators.SyncTimeout, SaveInterval: s.Operators.SaveInterval,
				DecompressedBytes: s.Limits.DecompressedBytes, Key: key, Authors: authors, DefaultUser: defaultUser(s),
			})
		})
	}))
}

// addWindows costs one watch.
func addWindows(mgr ctrl.Manager) (*application.Windows, error) {
	windows := application.NewWindows()
	return windows, mgr.Add(ctrlmanager.RunnableFunc(func(ctx context.Context) error {
		if !awaitKinds(ctx, mgr, "delivery windows", syncedIfNoCRD(windows.SyncState), &extensions.DeliveryWindowList{}) {
			return nil
		}
		return unlessStopping(ctx, windows.Follow(ctx, mgr.GetCache()))
	}))
}
