package app

import (
	"context"
	"errors"
	"slices"

	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/controller/application"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/kube/wire"
)

// loadSealer returns nil without least privilege.
func loadSealer(ctx context.Context, mgr ctrl.Manager, s config.Settings) (*tenancy.Sealer, error) {
	if !s.Tenancy.LeastPrivilege {
		if defaultUser(s) == "" {
			klog.Warning("Without --least-privilege, whoever may write an Application has all the rights of this process.")
		}
		return nil, nil
	}
	if s.Sharding.IsMaster() && !s.Webhook.Enabled && s.Tenancy.UnsealedServiceAccount == "" {
		klog.Warning("With --least-privilege but neither --use-webhook nor --unsealed-service-account, no new or edited Application is delivered.")
	}
	return tenancy.LoadSealer(ctx, mgr.GetClient(), keySecret(s)) // the client caches no Secrets
}

// confineApplications completes the controller's options, and returns the manager that it is to be built on.
func confineApplications(mgr ctrl.Manager, sealer *tenancy.Sealer, s config.Settings, o *application.Options) (ctrl.Manager, error) {
	if sealer == nil {
		return mgr, nil
	}
	records := recordsManager{Manager: mgr}
	direct := client.Options{HTTPClient: cluster.ForRecords(mgr.GetHTTPClient()), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()}
	cached := direct
	cached.Cache = &client.CacheOptions{Reader: mgr.GetCache(), DisableFor: uncachedKinds()}
	var readerErr, clientErr error
	records.reader, readerErr = client.New(mgr.GetConfig(), direct)
	records.client, clientErr = wire.NewClient(mgr.GetConfig(), cached)
	// Without the dry run, a manifest that its author may not write would be recorded in the tracker, and drift repair would
	// create it later with the rights of the next author.
	o.DryRun = true
	o.ReviewLifetime = s.Tenancy.ReviewLifetime
	o.Authors = tenancy.NewAuthors(sealer, records.client, mgr.GetConfig(), s.Tenancy.UnsealedServiceAccount, o.ReviewLifetime)
	return records, errors.Join(readerErr, clientErr)
}

// recordsManager has the only two clients that keep the controller's identity while an Application is reconciled. They are for
// the Application's status, revisions, trackers and workflow context.
type recordsManager struct {
	ctrl.Manager
	client client.Client
	reader client.Reader
}

func (m recordsManager) GetClient() client.Client    { return m.client }
func (m recordsManager) GetAPIReader() client.Reader { return m.reader }

// trustedPackages leaves out the Packages outside the system namespace under least privilege. Any template may import any
// Package, so a tenant's Package could run with another tenant's rights.
func trustedPackages(all steps.Packages, s config.Settings) steps.Packages {
	if all == nil || !s.Tenancy.LeastPrivilege {
		return all
	}
	return func(ctx context.Context) ([]cuev1alpha1.Package, error) {
		packages, err := all(ctx)
		return slices.DeleteFunc(slices.Clone(packages), func(p cuev1alpha1.Package) bool { return p.Namespace != s.Definitions.SystemNamespace }), err
	}
}
