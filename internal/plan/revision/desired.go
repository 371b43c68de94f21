package revision

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
)

// Catalog gives today's definitions, Workflows and Policies.
type Catalog interface {
	// References returns a snapshot with only the Workflow and the Policies that app names.
	References(ctx context.Context, app *v1beta1.Application) (*v1beta1.Snapshot, error)
	ScopedPolicies(ctx context.Context, app *v1beta1.Application, withGlobals bool) ([]render.ScopedPolicy, error)
	Snapshot(ctx context.Context, app *v1beta1.Application) (*v1beta1.Snapshot, error)
}

// Resolver works out what an Application's revision has to hold.
type Resolver struct {
	Catalog Catalog
	// Rewrite runs Application-scoped policies.
	Rewrite func(ctx context.Context, policies []render.ScopedPolicy) (*render.Rewrite, error)
	// ScopedPolicies and GlobalPolicies are the feature gates that let policies rewrite an Application.
	ScopedPolicies, GlobalPolicies bool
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

	origin   Origin
	policies []render.ScopedPolicy
}

// Desired runs the scoped policies of app, if it has any, and compares the result with its latest revision, which may be nil.
func (r Resolver) Desired(ctx context.Context, app *v1beta1.Application, latest *Revision) (Desired, error) {
	if !r.ScopedPolicies {
		return Desired{App: withSpec(app, app.Spec), UpToDate: r.Stays(ctx, app, latest)}, nil
	}
	if latest == nil {
		return r.rewrite(ctx, app, nil)
	}
	frozen, unedited, stays := latest.Freezes(app), latest.WasMadeFrom(&app.Spec), r.Stays(ctx, app, latest)
	var pinned *Revision
	if stays {
		pinned = latest
	}
	desired, err := r.rewrite(ctx, app, pinned)
	if err != nil && frozen {
		return Desired{App: desired.App, UpToDate: true, RewriteFailed: true}, nil // whatever is wrong is not part of what was published
	}
	if err != nil {
		return desired, err
	}
	stored := OriginOf(latest.Snapshot)
	if latest.lacksOrigin() {
		stored, latest.assumedOrigin = desired.origin, desired.origin
	}
	if stays || unedited && desired.HasTransientFailure() {
		desired.App.Spec, desired.origin = latest.Snapshot.Application.Spec, stored
	}
	desired.UpToDate = stays || desired.origin == stored && r.isUpToDate(ctx, latest, desired.App)
	return desired, nil
}

// Stays reports whether the latest revision stands for app, whatever today's definitions are and whatever scoped policies now give.
func (r Resolver) Stays(ctx context.Context, app *v1beta1.Application, latest *Revision) bool {
	if latest == nil || !r.ScopedPolicies {
		return r.isUpToDate(ctx, latest, app)
	}
	return latest.Freezes(app) || latest.WasMadeFrom(&app.Spec) && !FollowsPolicies(app) && r.isUpToDate(ctx, latest, withSpec(app, latest.Snapshot.Application.Spec))
}

// rewrite takes the policies' definitions from pinned, unless that is nil.
func (r Resolver) rewrite(ctx context.Context, app *v1beta1.Application, pinned *Revision) (d Desired, err error) {
	d.App = withSpec(app, app.Spec)
	withGlobals := r.GlobalPolicies && app.Annotations[oam.AnnotationSkipGlobalPolicies] != "true"
	if pinned == nil {
		d.policies, err = r.Catalog.ScopedPolicies(ctx, app, withGlobals)
	} else {
		d.policies, err = render.ScopedPolicies(pinned.Snapshot.PolicyDefinitions, &app.Spec, withGlobals)
		for i, policy := range d.policies {
			d.policies[i].Version = pinned.Snapshot.PolicyVersions[policy.VersionKey()]
		}
	}
	if err != nil || len(d.policies) == 0 {
		return d, err
	}
	d.Rewrite, err = r.Rewrite(ctx, d.policies)
	if err != nil {
		return d, err
	}
	d.App.Spec = d.Rewrite.Spec
	d.App.Labels, d.App.Annotations = labels.Merge(app.Labels, d.Rewrite.Labels), labels.Merge(app.Annotations, d.Rewrite.Annotations)
	d.origin, err = newOrigin(&app.Spec, d.Rewrite.Custom)
	return d, err
}

// HasTransientFailure reports whether a global policy was skipped for a cause that may end by itself. That is no reason to
// take back what the policy did before.
func (d Desired) HasTransientFailure() bool {
	return d.Rewrite != nil && slices.ContainsFunc(d.Rewrite.Effects, func(effect render.Effect) bool {
		_, invalid := errors.AsType[*render.InvalidError](effect.Err)
		return effect.Err != nil && !invalid
	})
}

// Snapshot returns what a new revision would hold, except for the objects that ref-objects copies.
func (r Resolver) Snapshot(ctx context.Context, desired Desired) (*v1beta1.Snapshot, error) {
	snapshot, err := r.Catalog.Snapshot(ctx, desired.App)
	if err == nil && len(desired.policies) > 0 {
		desired.origin.Record(snapshot, desired.policies)
	}
	return snapshot, err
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
	today, err := r.Catalog.References(ctx, app) // taking a snapshot reports the error
	return err == nil && SameReferences(latest.Snapshot, today)
}

// FollowsReferences reports whether an edit of a Workflow or a Policy that app names makes a new revision of it.
func FollowsReferences(app *v1beta1.Application) bool {
	return app.Annotations[oam.AnnotationPublishVersion] == ""
}

// FollowsPolicies reports whether a change in what scoped policies give makes a new revision of app.
func FollowsPolicies(app *v1beta1.Application) bool {
	return app.Annotations[oam.AnnotationAutoRevision] == "true"
}

func withSpec(app *v1beta1.Application, spec v1beta1.ApplicationSpec) *v1beta1.Application {
	return &v1beta1.Application{ObjectMeta: app.ObjectMeta, Spec: spec}
}
