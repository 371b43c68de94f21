package app

import (
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/controller/members"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

func addMembersController(mgr ctrl.Manager, fleet *cluster.Fleet, s config.Settings) error {
	if !s.Sharding.IsMaster() {
		return nil
	}
	err := members.Add(mgr, fleet, members.Options{
		Namespace:     s.Definitions.SystemNamespace,
		StoreVersions: !s.Gates.Enabled(config.DisableBootstrapClusterInfo),
		Measure:       s.Clusters.Metrics,
		Interval:      s.Clusters.MetricsInterval,
	})
	if err != nil {
		return fmt.Errorf("setting up the controller of member clusters: %w", err)
	}
	return nil
}
