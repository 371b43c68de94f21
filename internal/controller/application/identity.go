package application

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/egress"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// identity says whom an Application acts as.
//
// An Application from before least privilege has no author. Its context stays that of nobody, so a request fails unless its
// caller has asked for forMaintenance. Only the work on what its trackers record does.
type identity struct {
	*scope
	// sealed is set under least privilege, if admission has sealed the author's name.
	sealed bool
	// verified is the revision that verify has accepted.
	verified *revision.Revision
	// maintainer is set under least privilege, for an Application that predates it.
	maintainer *user.DefaultInfo
}

// withIdentity returns the context of all work on the Application, which says whom it acts as and what it may reach.
func (i *identity) withIdentity(ctx context.Context) context.Context {
	ctx = egress.Denying(egress.Within(ctx, i.options.AllowedHosts), i.options.DenyLists)
	if i.options.Authors == nil {
		return ctx
	}
	author, sealed := i.options.Authors.IdentityOf(i.app)
	i.sealed = sealed
	return cluster.ForTenant(ctx, author)
}

// lacksAuthor reports whether least privilege is on, and the Application may act as nobody.
func lacksAuthor(ctx context.Context) bool {
	tenant := cluster.TenantOf(ctx)
	return tenant != nil && tenant.Name == "" || tenancy.IsMaintenance(ctx)
}

// forMaintenance returns the context for the objects that trackers record.
func (i *identity) forMaintenance(ctx context.Context) context.Context {
	if i.maintainer == nil {
		return ctx
	}
	return tenancy.ForMaintenance(ctx, i.maintainer)
}

// checkTrackers records in the trackers that the Application has an author, or else finds its maintainer.
func (i *identity) checkTrackers(ctx context.Context, trackers *tracker.Set) error {
	switch {
	case i.options.Authors == nil:
		return nil
	case !lacksAuthor(ctx):
		return trackers.RecordAuthor(ctx)
	case !tenancy.Predates(i.app, trackers):
		return i.stopWithoutAuthor(ctx)
	default:
		return i.findMaintainer(ctx, trackers)
	}
}

func (i *identity) findMaintainer(ctx context.Context, trackers *tracker.Set) (err error) {
	if lacksAuthor(ctx) {
		i.maintainer, err = i.options.Authors.MaintainerOf(ctx, i.deliverer.WithoutForgedUser(i.app), trackers, i.options.DefaultUser)
	}
	return err
}

// addRenewalHint makes an error that only an author can end say how to give the Application one. It leaves others as they are.
func (i *identity) addRenewalHint(err error) error {
	if !errors.Is(err, cluster.ErrNoIdentity) {
		return err
	}
	return fmt.Errorf("%w, since admission did not see its last edit; read its spec and its identity annotations, and then run: "+
		"kubectl annotate --overwrite application %s -n %s %s=renew", err, i.app.Name, i.app.Namespace, oam.AnnotationIdentitySeal)
}

// stopWithoutAuthor stops all work on an Application that may act as nobody.
func (i *identity) stopWithoutAuthor(ctx context.Context) error {
	if !lacksAuthor(ctx) {
		return nil
	}
	i.deliverer.Cluster.Unfollow(ctx, i.key())
	return &invalidError{i.addRenewalHint(cluster.ErrNoIdentity).Error()}
}

// requireAuthor comes before all that starts or continues a run.
func (i *identity) requireAuthor(ctx context.Context) error {
	if !lacksAuthor(ctx) {
		return nil
	}
	return &invalidError{i.addRenewalHint(fmt.Errorf("its run waits: %w", cluster.ErrNoIdentity)).Error()}
}

// verify fails if a revision holds what someone else wrote, who would so borrow the Application's identity.
func (i *identity) verify(ctx context.Context, r *revision.Revision) error {
	if !i.sealed {
		return nil
	}
	// Through status or publishVersion, the revision can be of another spec than the sealed one.
	if r.Freezes(i.app) && !i.isByAuthor(ctx, r) {
		return &invalidError{fmt.Sprintf("revision %s is of a spec that %q did not write; change %s to deliver the present one",
			r.Ref.Name, cluster.TenantOf(ctx).Name, oam.AnnotationPublishVersion)}
	}
	if err := i.verifyReferences(ctx, r); err != nil {
		return err
	}
	i.verified = r
	return nil
}

// isByAuthor reports whether the present author wrote a revision's spec, or has since sealed the same.
func (i *identity) isByAuthor(ctx context.Context, r *revision.Revision) bool {
	return tenancy.Named(&r.Snapshot.Application.ObjectMeta).Name == cluster.TenantOf(ctx).Name || r.WasMadeFrom(&i.app.Spec)
}

// mayRender reports whether a revision may be rendered outside a run. It need not be the one that verify accepted: when the
// spec cannot be followed it is the one that status names, and after a rollback an earlier one.
func (i *identity) mayRender(ctx context.Context, r *revision.Revision) bool {
	switch {
	case lacksAuthor(ctx):
		return false
	case !i.sealed, r == i.verified:
		return true
	default:
		return i.isByAuthor(ctx, r) && i.verifyReferences(ctx, r) == nil
	}
}

func (i *identity) verifyReferences(ctx context.Context, r *revision.Revision) error {
	if stored := r.Snapshot.Workflow; stored != nil {
		if err := i.verifyReference(ctx, tenancy.OfWorkflow(stored), &v1alpha1.Workflow{}); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Snapshot.Policies)) {
		if err := i.verifyReference(ctx, tenancy.OfPolicy(new(r.Snapshot.Policies[name])), &v1alpha1.Policy{}); err != nil {
			return err
		}
	}
	return nil
}

// verifyReference also takes the seal that the object has today, which holds if its content is still the revision's.
func (i *identity) verifyReference(ctx context.Context, stored tenancy.Document, today client.Object) error {
	tenant := cluster.TenantOf(ctx)
	err := i.options.Authors.CheckAuthor(ctx, stored, tenant)
	if err == nil || i.client.Get(ctx, client.ObjectKey{Namespace: i.app.Namespace, Name: stored.Name}, today) != nil {
		return err
	}
	stored.ObjectMeta = new(*stored.ObjectMeta)
	stored.GenerateName, stored.Annotations = today.GetGenerateName(), today.GetAnnotations()
	return i.options.Authors.CheckAuthor(ctx, stored, tenant)
}
