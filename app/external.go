package app

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/controller/antiaffinity"
	"mizzen.dev/mizzen/internal/controller/externalresource"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/external/azure"
	"mizzen.dev/mizzen/internal/external/vsphere"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

func addExternalControllers(mgr ctrl.Manager, fleet *cluster.Fleet, s config.Settings) error {
	if !s.Sharding.IsMaster() {
		return nil
	}
	providers := &external.Providers{Reader: mgr.GetAPIReader(), Types: map[extensions.ProviderType]external.Type{
		extensions.ProviderAzure:   azure.Type(s.External.ResyncPeriod),
		extensions.ProviderVSphere: vsphere.Type(s.VSphere.ResyncPeriod),
	}}
	resources := externalresource.Options{
		OperatorNamespace: s.External.OperatorNamespace, Workers: s.External.Workers, Timeout: s.Application.ReconcileTimeout, Resync: s.External.ResyncPeriod,
	}
	if s.External.RateLimit {
		resources.Rate, resources.Burst = s.External.QPS, s.External.Burst
	}
	return mgr.Add(ctrlmanager.RunnableFunc(func(ctx context.Context) error {
		if !awaitKinds(ctx, mgr, "external resources", nil, &extensions.ExternalProviderList{}, &extensions.ExternalResourceList{}) {
			return nil
		}
		err := addLate(ctx, mgr, func(mgr ctrl.Manager) error { return externalresource.Add(mgr, providers, resources) })
		if err != nil || !awaitKinds(ctx, mgr, "vSphere anti-affinity", nil, &extensions.VSphereAntiAffinityList{}) {
			return err
		}
		return addLate(ctx, mgr, func(mgr ctrl.Manager) error {
			return antiaffinity.Add(mgr, providers, fleet, antiaffinity.Options{
				OperatorNamespace: s.External.OperatorNamespace, Workers: s.VSphere.Workers, Timeout: s.Application.ReconcileTimeout, Resync: s.VSphere.ResyncPeriod,
			})
		})
	}))
}
