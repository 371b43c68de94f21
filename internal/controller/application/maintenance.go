package application

import (
	"context"
	"errors"
	"fmt"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// An Application from before least privilege has no author. Its context stays that of nobody, so a request fails unless its
// caller has asked for asMaintainer. Only the work on what its trackers record does.

// lacksAuthor reports whether least privilege is on, and the Application may act as nobody.
func lacksAuthor(ctx context.Context) bool {
	tenant := cluster.TenantOf(ctx)
	return tenant != nil && tenant.Name == "" || tenancy.IsMaintenance(ctx)
}

// asMaintainer returns the context for the objects that trackers record.
func (p *pass) asMaintainer(ctx context.Context) context.Context {
	if p.maintainer == nil {
		return ctx
	}
	return tenancy.ForMaintenance(ctx, p.maintainer)
}

// checkTrackers records in the trackers that the Application has an author, or else finds its maintainer.
func (p *pass) checkTrackers(ctx context.Context, ledger *tracker.Ledger) (err error) {
	switch {
	case p.options.Authors == nil:
		return nil
	case !lacksAuthor(ctx):
		return ledger.RecordAuthor(ctx)
	case !tenancy.Predates(p.app, ledger):
		return p.requireIdentity(ctx)
	}
	p.maintainer, err = p.options.Authors.MaintainerOf(ctx, p.app, ledger, p.options.DefaultUser)
	return err
}

// withCure makes an error that only an author can end say how to give the Application one. It leaves others as they are.
func (p *pass) withCure(err error) error {
	if !errors.Is(err, cluster.ErrNoIdentity) {
		return err
	}
	return fmt.Errorf("%w, since admission did not see its last edit; read its spec and its identity annotations, and then run: "+
		"kubectl annotate --overwrite application %s -n %s %s=renew", err, p.app.Name, p.app.Namespace, oam.AnnotationIdentitySeal)
}

// requireAuthor comes before all that starts or continues a run.
func (p *pass) requireAuthor(ctx context.Context) error {
	if !lacksAuthor(ctx) {
		return nil
	}
	return &invalidError{p.withCure(fmt.Errorf("its run waits: %w", cluster.ErrNoIdentity)).Error()}
}

// awaitAuthor takes the place of advance. It runs no step and renders no policy.
func (p *pass) awaitAuthor(ctx context.Context) *blockage {
	p.followClusters()
	run, at := p.app.Status.Workflow, stageRun
	if run != nil && run.Finished {
		return nil
	}
	if run != nil && run.Suspend {
		at.phase = v1beta1.PhaseWorkflowSuspending
	}
	return blockedAt(at, p.requireAuthor(ctx))
}

// removeObjects deletes what the Application has delivered.
func (p *pass) removeObjects(ctx context.Context, latest *revision.Revision, orphan bool) (deliver.Leftovers, error) {
	app := p.app
	if lacksAuthor(ctx) {
		ledger, err := p.deliverer.Trackers.LoadFresh(ctx, app)
		if err != nil {
			return deliver.Leftovers{}, err
		}
		if p.maintainer, err = p.options.Authors.MaintainerOf(ctx, app, ledger, p.options.DefaultUser); err != nil {
			return deliver.Leftovers{}, err
		}
	}
	if p.maintainer != nil {
		app = app.DeepCopy()
		app.Status.AppliedResources = nil // a tenant can list any object there
	}
	left, err := p.deliverer.TearDown(p.asMaintainer(ctx), app, latest, p, orphan)
	return left, p.withCure(err)
}
