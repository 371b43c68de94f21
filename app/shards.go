package app

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/controller/scheduler"
	"mizzen.dev/mizzen/internal/process/shard"
	"mizzen.dev/mizzen/internal/process/version"
)

// shardID is empty without sharding.
func shardID(s config.Settings) string {
	if !s.Sharding.Enabled {
		return ""
	}
	return s.Sharding.ID
}

func newLeaseWatcher(cfg *rest.Config, namespace string, s config.Settings) (*shard.LeaseWatcher, error) {
	leases, err := coordinationv1.NewForConfig(cfg)
	if err != nil {
		return nil, fmt.Errorf("setting up the watch of Leases: %w", err)
	}
	return shard.NewLeaseWatcher(leases, shard.LeaseWatcherOptions{
		Namespace: namespace, MasterLease: masterLease(s, version.Version),
		Self: s.Sharding.ID, Schedulable: s.Sharding.Schedulable,
		LeaseDuration: s.LeaderElection.LeaseDuration, RetryPeriod: s.LeaderElection.RetryPeriod,
	}), nil
}

// addShards makes every shard follow its Lease, and the master run the scheduler.
func addShards(mgr *manager, s config.Settings) error {
	if !s.Sharding.Enabled {
		return nil
	}
	if err := mgr.Add(mgr.lease.Watcher); err != nil || !s.Sharding.IsMaster() {
		return err
	}
	err := scheduler.Add(mgr, mgr.lease.Watcher, scheduler.Options{
		Manual: s.Gates.Enabled(config.DisableWebhookAutoSchedule), Ignores: applicationOptions(s).Ignores,
	})
	if err != nil {
		return fmt.Errorf("setting up the scheduler: %w", err)
	}
	return nil
}

// placer returns the function with which admission chooses a new Application's shard, or nil if admission does not choose. The
// function returns "" to leave the choice to the scheduler.
func placer(mgr *manager, s config.Settings) func(types.NamespacedName) string {
	if !s.Sharding.Enabled || s.Gates.Enabled(config.DisableWebhookAutoSchedule) {
		return nil
	}
	return func(app types.NamespacedName) string {
		// While sharding is being turned on, the leader may be a process that takes every Application whatever its label.
		if view := mgr.lease.Watcher.View(); view.Complete && view.Shards[shard.Master].Native {
			return view.Place(app)
		}
		return ""
	}
}
