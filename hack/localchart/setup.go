package localchart

import (
	"context"

	"helm.sh/helm/v4/pkg/chart/common/util"

	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/hack/procgroup"
)

// Setup is a chart together with the controller manager that runs under it.
type Setup string

// The setups.
const (
	// OwnChart is Mizzen on its own chart.
	OwnChart Setup = "mizzen"
	// Swapped is Mizzen on KubeVela's chart, and so with KubeVela's CRDs and definitions.
	Swapped Setup = "swap"
	// KubeVela has nothing of Mizzen. What fails there too is no fault of Mizzen's.
	KubeVela Setup = "vela-core"
)

// Sources are the paths of the charts and programs. A setup needs only those that it uses.
type Sources struct {
	Chart, Core, KubeVelaChart, VelaCore, Gateway string
	// CoreArgs are further arguments of mizzen-core.
	CoreArgs []string
}

// Start installs the chart, and runs the manager and the cluster gateway. Mizzen's chart can do without the gateway. values may be nil.
func (s Setup) Start(ctx context.Context, group *procgroup.Group, cluster *localcluster.Cluster, from Sources, values map[string]any) error {
	if s == OwnChart {
		withGateway := map[string]any{"multicluster": map[string]any{"clusterGateway": map[string]any{"enabled": from.Gateway != ""}}}
		release, err := Install(ctx, cluster, from.Chart, util.CoalesceTables(withGateway, values))
		if err != nil {
			return err
		}
		if _, err := release.StartManager(ctx, group, from.Core, from.CoreArgs...); err != nil || from.Gateway == "" {
			return err
		}
		return release.StartGateway(ctx, group, from.Gateway)
	}
	release, err := InstallKubeVela(ctx, cluster, from.KubeVelaChart, values)
	if err != nil {
		return err
	}
	if err := release.StartGateway(ctx, group, from.Gateway); err != nil {
		return err
	}
	if s == Swapped {
		_, err = release.StartManager(ctx, group, from.Core, from.CoreArgs...)
	} else {
		_, err = release.StartVelaCore(ctx, group, from.VelaCore)
	}
	return err
}
