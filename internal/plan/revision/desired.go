package revision

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/support"
)

// Catalog gives today's definitions, Workflows and Policies.
type Catalog interface {
	// References returns a snapshot with only the Workflow and the Policies that app names.
	References(ctx context.Context, app *v1beta1.Application) (*v1beta1.Snapshot, error)
	ScopedPolicies(ctx context.Context, app *v1beta1.Application, globals Globals) ([]render.ScopedPolicy, error)
	Snapshot(ctx context.Context, app *v1beta1.Application) (*v1beta1.Snapshot, error)
}

// Resolver works out what an Application's revision has to hold.
type Resolver struct {
	Catalog Catalog
	// Rewrite runs Application-scoped policies.
	Rewrite func(ctx context.Context, policies []render.ScopedPolicy) (*render.Rewrite, error)
	// ReportedContext returns the context.custom that is in force for a revision of vela-core's, or nil if that is not known.
	ReportedContext func(ctx context.Context) (map[string]json.RawMessage, error)
	Policies        PolicyRules
	Support         support.Gates
}

// Desired is an Application as its scoped policies leave it.
type Desired struct {
	// App has the rewritten spec, labels and annotations, and no status.
	App *v1beta1.Application
	// UpToDate says that the latest revision stands for it, so that no snapshot is needed.
	UpToDate bool
	// Rewrite is nil if no policy applies. RewriteFailed says that policies apply, and what they give is not known.
	Rewrite       *render.Rewrite
	RewriteFailed bool
	// Settings has one entry for each of Rewrite's effects.
	Settings []Settings
	// Pending says, by the type of a policy, what of it waits for the next revision. Waiting are those that have not run for that reason.
	Pending map[string]string
	Waiting []render.ScopedPolicy
	// GlobalFailure is that of a mandatory global policy. It holds the Application at its revision.
	GlobalFailure error

	origin   Origin
	policies []render.ScopedPolicy
}

// CheckSupport comes before Desired, so that no policy runs on an Application that it would misread. latest may be nil.
func (r Resolver) CheckSupport(app *v1beta1.Application, latest *Revision) error {
	if latest != nil && latest.Freezes(app) {
		return support.AsError(r.Support.InSnapshot(app, latest.Snapshot))
	}
	return support.AsError(r.Support.InApplication(app))
}

// Desired runs the scoped policies of app, if it has any, and compares the result with its latest revision, which may be nil.
func (r Resolver) Desired(ctx context.Context, app *v1beta1.Application, latest *Revision) (Desired, error) {
	if !r.Policies.Scoped {
		return Desired{App: withSpec(app, app.Spec), UpToDate: r.isUpToDate(ctx, latest, app)}, nil
	}
	if r.isBetweenRevisions(ctx, app, latest) {
		return r.betweenRevisions(ctx, app, latest)
	}
	policies, err := r.Catalog.ScopedPolicies(ctx, app, r.Policies.globalsFor(app))
	if err != nil {
		return Desired{}, err
	}
	d, err := r.run(ctx, app, policies)
	if err != nil || d.GlobalFailure != nil || latest == nil {
		return d, cmp.Or(err, d.GlobalFailure)
	}
	stored := OriginOf(latest.Snapshot)
	if latest.lacksOrigin() {
		stored, latest.assumedOrigin = d.origin, d.origin
	}
	if latest.WasMadeFrom(&app.Spec) && d.HasTransientFailure() {
		d.App.Spec, d.origin = latest.Snapshot.Application.Spec, stored
	}
	d.UpToDate = d.origin == stored && r.isUpToDate(ctx, latest, d.App)
	return d, nil
}

// isBetweenRevisions reports whether nothing that the author has written asks for a new revision.
func (r Resolver) isBetweenRevisions(ctx context.Context, app *v1beta1.Application, latest *Revision) bool {
	return latest != nil && (latest.Freezes(app) ||
		FollowsReferences(app) && r.standsFor(latest, app) && r.hasTodaysReferences(ctx, latest, withSpec(app, latest.Snapshot.Application.Spec)))
}

// IsEdit reports whether a snapshot differs from the latest revision by what the author has written, and not only by what
// definitions or policies have become. latest may be nil.
func (r Resolver) IsEdit(app *v1beta1.Application, latest *Revision, snapshot *v1beta1.Snapshot) bool {
	return latest == nil || !r.standsFor(latest, app) || !SameReferences(latest.Snapshot, snapshot)
}

// Stays reports whether the latest revision stands for app, whatever scoped policies now give. It runs none.
func (r Resolver) Stays(ctx context.Context, app *v1beta1.Application, latest *Revision) bool {
	switch {
	case latest == nil || !r.Policies.Scoped:
		return r.isUpToDate(ctx, latest, app)
	case latest.Freezes(app):
		return true
	case r.Policies.settingsOf(app, "", nil).AutoRevision, FollowsDefinitions(app), !r.isBetweenRevisions(ctx, app, latest):
		return false
	case latest.lacksOrigin() && slices.ContainsFunc(app.Status.AppliedApplicationPolicies, func(p v1beta1.AppliedPolicy) bool { return p.HasContext }):
		return false // only Desired finds the context that its templates need
	}
	pinned, pinnedErr := r.pinnedPolicies(app, latest)
	updates, err := r.findUpdates(ctx, app, pinned)
	return pinnedErr == nil && err == nil && !slices.ContainsFunc(updates, func(u update) bool { return u.held == "" }) &&
		!slices.ContainsFunc(pinned, func(policy render.ScopedPolicy) bool { return r.Policies.settingsAtMost(app, policy).AutoRevision })
}

// run gives all that some policies make of app, and holds nothing back.
func (r Resolver) run(ctx context.Context, app *v1beta1.Application, policies []render.ScopedPolicy) (d Desired, err error) {
	d.App, d.policies = withSpec(app, app.Spec), policies
	if len(policies) == 0 {
		return d, nil
	}
	for _, policy := range policies {
		if err := support.AsError(support.ThroughDefinition(policy.Definition)); err != nil {
			return d, err
		}
	}
	d.Rewrite, err = r.Rewrite(ctx, policies)
	if err != nil {
		return d, err
	}
	for _, effect := range d.Rewrite.Effects {
		d.Settings = append(d.Settings, r.Policies.settingsAfter(app, effect))
		if effect.Err != nil && r.Policies.MandatoryGlobals && d.GlobalFailure == nil {
			d.GlobalFailure = fmt.Errorf("a global policy fails, and may not be skipped (--allow-skip-global-policies=false): %w", effect.Err)
		}
	}
	d.App.Spec = d.Rewrite.Spec
	d.App.Labels, d.App.Annotations = labels.Merge(app.Labels, d.Rewrite.Labels), labels.Merge(app.Annotations, d.Rewrite.Annotations)
	d.origin, err = newOrigin(&app.Spec, d.Rewrite.Custom)
	return d, err
}

func (d Desired) effects() []render.Effect {
	if d.Rewrite == nil {
		return nil
	}
	return d.Rewrite.Effects
}

// Custom returns the context.custom that is to be in force, or nil.
func (d Desired) Custom() json.RawMessage {
	if d.origin.Custom == "" {
		return nil
	}
	return json.RawMessage(d.origin.Custom)
}

// HasTransientFailure reports whether a global policy was skipped for a cause that may end by itself. That is no reason to
// take back what the policy did before.
func (d Desired) HasTransientFailure() bool {
	return slices.ContainsFunc(d.effects(), func(effect render.Effect) bool {
		_, invalid := errors.AsType[*render.InvalidError](effect.Err)
		return effect.Err != nil && !invalid
	})
}

// Snapshot returns what a new revision would hold, except for the objects that ref-objects copies.
func (r Resolver) Snapshot(ctx context.Context, desired Desired) (*v1beta1.Snapshot, error) {
	snapshot, err := r.Catalog.Snapshot(ctx, desired.App)
	if err != nil {
		return nil, err
	}
	if len(desired.policies) > 0 || desired.origin.Written != "" {
		desired.origin.Record(snapshot, desired.policies)
	}
	return snapshot, support.AsError(r.Support.InSnapshot(desired.App, snapshot))
}

// isUpToDate reports whether a revision stands for app without a look at today's definitions.
func (r Resolver) isUpToDate(ctx context.Context, latest *Revision, app *v1beta1.Application) bool {
	switch {
	case latest == nil:
		return false
	case !FollowsReferences(app):
		return latest.Freezes(app)
	case FollowsDefinitions(app) || !SameSpec(&latest.Snapshot.Application.Spec, &app.Spec):
		return false
	}
	return r.hasTodaysReferences(ctx, latest, app)
}

func (r Resolver) hasTodaysReferences(ctx context.Context, latest *Revision, app *v1beta1.Application) bool {
	today, err := r.Catalog.References(ctx, app) // taking a snapshot reports the error
	return err == nil && SameReferences(latest.Snapshot, today)
}

// FollowsReferences reports whether an edit of a Workflow or a Policy that app names makes a new revision of it.
func FollowsReferences(app *v1beta1.Application) bool {
	return app.Annotations[oam.AnnotationPublishVersion] == ""
}

func withSpec(app *v1beta1.Application, spec v1beta1.ApplicationSpec) *v1beta1.Application {
	return &v1beta1.Application{ObjectMeta: app.ObjectMeta, Spec: spec}
}
