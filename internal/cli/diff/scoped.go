package diff

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// today returns what a new revision would hold once the scoped policies have had their say, but for the objects of ref-objects.
func (f *Forecaster) today(ctx context.Context, app *v1beta1.Application) (*v1beta1.Snapshot, error) {
	if f.Gates.NoScopedPolicies {
		return f.Catalog.Snapshot(ctx, app)
	}
	policies, err := f.Catalog.ScopedPolicies(ctx, app, f.takesGlobals(app))
	if apierrors.IsForbidden(err) && len(app.Status.AppliedApplicationPolicies) == 0 {
		policies, err = f.Catalog.ScopedPolicies(ctx, app, false)
	}
	if err != nil {
		return nil, err
	}
	if len(policies) == 0 {
		return f.Catalog.Snapshot(ctx, app)
	}
	result, err := f.Renderer.Rewrite(ctx, render.Input{Application: app, ClusterVersion: f.ClusterVersion}, policies)
	if err != nil {
		return nil, err
	}
	for _, effect := range result.Effects {
		if errors.Is(effect.Err, render.ErrNeedsCall) {
			return nil, effect.Err
		}
	}
	rewritten := &v1beta1.Application{ObjectMeta: app.ObjectMeta, Spec: result.Spec}
	rewritten.Labels, rewritten.Annotations = labels.Merge(app.Labels, result.Labels), labels.Merge(app.Annotations, result.Annotations)
	snapshot, err := f.Catalog.Snapshot(ctx, rewritten)
	if err != nil {
		return nil, err
	}
	origin, err := revision.NewOrigin(&app.Spec, result.Custom)
	origin.Record(snapshot, policies)
	return snapshot, err
}

// standsForRewrite reports whether the latest revision is vela-core's of what the policies give today. Such a revision has no
// origin to compare, and the controller takes today's for it.
func (j *job) standsForRewrite(latest *revision.Revision, today *v1beta1.Snapshot) bool {
	origin := revision.OriginOf(today)
	if origin.Written == "" || !latest.LacksOrigin() {
		return false
	}
	latest.AssumedOrigin = origin
	return latest.StillServes(&v1beta1.Application{ObjectMeta: j.app.ObjectMeta, Spec: today.Application.Spec}) && revision.SameReferences(latest.Snapshot, today)
}

// takesGlobals takes a gate that is not known to be on, unless the controller has passed over the installed policies.
func (f *Forecaster) takesGlobals(app *v1beta1.Application) bool {
	if app.Annotations[oam.AnnotationSkipGlobalPolicies] == "true" {
		return false
	}
	if f.Gates.GlobalPolicies != nil {
		return *f.Gates.GlobalPolicies
	}
	return app.Status.LatestRevision == nil ||
		slices.ContainsFunc(app.Status.AppliedApplicationPolicies, func(applied v1beta1.AppliedPolicy) bool { return applied.Source == "global" }) ||
		slices.ContainsFunc(f.Given, func(given client.Object) bool {
			definition, is := given.(*v1beta1.PolicyDefinition)
			return is && definition.Spec.Global
		})
}
