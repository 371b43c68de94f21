package application

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/egress"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// confine returns the context of all work on the Application, which says whom it acts as and what it may reach.
func (p *pass) confine(ctx context.Context) context.Context {
	ctx = egress.Within(ctx, p.options.AllowedHosts)
	if p.options.Authors == nil {
		return ctx
	}
	identity, sealed := p.options.Authors.IdentityOf(p.app)
	p.sealed = sealed
	return cluster.ForTenant(ctx, identity)
}

// requireIdentity keeps an Application that may act as nobody from being started, and says how to mend that.
func (p *pass) requireIdentity(ctx context.Context) error {
	if !lacksAuthor(ctx) {
		return nil
	}
	p.deliverer.Cluster.Follow(ctx, client.ObjectKeyFromObject(p.app), nil)
	return &invalidError{p.withCure(cluster.ErrNoIdentity).Error()}
}

// vouchFor fails if a revision holds what someone else wrote, who would so borrow the Application's identity.
func (p *pass) vouchFor(ctx context.Context, r *revision.Revision) error {
	if !p.sealed {
		return nil
	}
	// Through status or publishVersion, the revision can be of another spec than the sealed one.
	if r.Freezes(p.app) && !p.isByAuthor(ctx, r) {
		return &invalidError{fmt.Sprintf("revision %s is of a spec that %q did not write; change %s to deliver the present one",
			r.Ref.Name, cluster.TenantOf(ctx).Name, oam.AnnotationPublishVersion)}
	}
	if err := p.vouchForReferences(ctx, r); err != nil {
		return err
	}
	p.vouched = r
	return nil
}

// isByAuthor reports whether the present author wrote a revision's spec, or has since sealed the same.
func (p *pass) isByAuthor(ctx context.Context, r *revision.Revision) bool {
	return tenancy.Named(&r.Snapshot.Application.ObjectMeta).Name == cluster.TenantOf(ctx).Name || r.WasMadeFrom(&p.app.Spec)
}

// mayRender reports whether the delivery's revision may be rendered outside a run. It need not be the one that vouchFor
// accepted: when the spec cannot be followed it is the one that status names, and after a rollback an earlier one.
func (p *pass) mayRender(ctx context.Context) bool {
	r := p.delivery.Revision
	switch {
	case lacksAuthor(ctx):
		return false
	case !p.sealed, r == p.vouched:
		return true
	default:
		return p.isByAuthor(ctx, r) && p.vouchForReferences(ctx, r) == nil
	}
}

// redeliver renders the revision that a rollback has returned to, if its tracker has no manifests.
func (p *pass) redeliver(ctx context.Context) error {
	if p.mayRender(ctx) {
		return p.delivery.Redeliver(ctx, p.appliedUnits(true))
	}
	if !p.delivery.OmitsManifests() {
		return nil
	}
	return fmt.Errorf("revision %s has no recorded manifests, and is not rendered again because the present author did not write it; "+
		"roll back to it with mizzen rollback", p.delivery.Revision.Ref.Name)
}

func (p *pass) vouchForReferences(ctx context.Context, r *revision.Revision) error {
	if held := r.Snapshot.Workflow; held != nil {
		if err := p.vouchForReference(ctx, tenancy.OfWorkflow(held), &v1alpha1.Workflow{}); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Snapshot.Policies)) {
		if err := p.vouchForReference(ctx, tenancy.OfPolicy(new(r.Snapshot.Policies[name])), &v1alpha1.Policy{}); err != nil {
			return err
		}
	}
	return nil
}

// vouchForReference also takes the seal that the object has today, which holds if its content is still the revision's.
func (p *pass) vouchForReference(ctx context.Context, held tenancy.Document, today client.Object) error {
	tenant := cluster.TenantOf(ctx)
	err := p.options.Authors.Vouch(ctx, held, tenant)
	if err == nil || p.client.Get(ctx, client.ObjectKey{Namespace: p.app.Namespace, Name: held.Name}, today) != nil {
		return err
	}
	held.ObjectMeta = new(*held.ObjectMeta)
	held.GenerateName, held.Annotations = today.GetGenerateName(), today.GetAnnotations()
	return p.options.Authors.Vouch(ctx, held, tenant)
}
