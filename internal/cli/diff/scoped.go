package diff

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// resolver returns the controller's way of finding what an Application's revision has to hold.
func (f *Differ) resolver(app *v1beta1.Application) revision.Resolver {
	rewrite := func(ctx context.Context, policies []render.ScopedPolicy) (*render.Rewrite, error) {
		result, err := f.Renderer.Rewrite(ctx, render.Input{Application: app, ClusterVersion: f.ClusterVersion}, policies)
		if err != nil {
			return nil, err
		}
		for _, effect := range result.Effects {
			if errors.Is(effect.Err, render.ErrNeedsCall) {
				return nil, effect.Err // the controller would make the call
			}
		}
		return result, nil
	}
	rules := f.Gates.Policies
	rules.Scoped, rules.Global = !f.Gates.NoScopedPolicies, f.takesGlobals(app)
	return revision.Resolver{
		Catalog: userCatalog{f.Catalog}, Rewrite: rewrite, Policies: rules, Support: f.supportGates(),
		ReportedContext: func(ctx context.Context) (map[string]json.RawMessage, error) {
			return catalog.ReportedContext(ctx, f.Inspector.Reader, app)
		},
	}
}

// today returns what a new revision would hold, except for the objects of ref-objects.
func (f *Differ) today(ctx context.Context, app *v1beta1.Application) (*v1beta1.Snapshot, error) {
	resolver := f.resolver(app)
	desired, err := resolver.Desired(ctx, app, nil)
	if err != nil {
		return nil, err
	}
	return resolver.Snapshot(ctx, desired)
}

// userCatalog does without the global policies for a user who may not list them, unless status shows that there are some.
type userCatalog struct{ *catalog.Catalog }

func (c userCatalog) ScopedPolicies(ctx context.Context, app *v1beta1.Application, globals revision.Globals) ([]render.ScopedPolicy, error) {
	policies, err := c.Catalog.ScopedPolicies(ctx, app, globals)
	if apierrors.IsForbidden(err) && len(app.Status.AppliedApplicationPolicies) == 0 {
		return c.Catalog.ScopedPolicies(ctx, app, revision.NoGlobals)
	}
	return policies, err
}

// takesGlobals takes a feature gate that is not known to be on, unless the controller has left out the installed policies.
func (f *Differ) takesGlobals(app *v1beta1.Application) bool {
	if f.Gates.GlobalPolicies != nil {
		return *f.Gates.GlobalPolicies
	}
	hasGlobals := slices.ContainsFunc(app.Status.AppliedApplicationPolicies, func(applied v1beta1.AppliedPolicy) bool { return applied.Source == "global" })
	givesGlobal := slices.ContainsFunc(f.Given, func(given client.Object) bool {
		definition, is := given.(*v1beta1.PolicyDefinition)
		return is && definition.Spec.Global
	})
	return app.Status.LatestRevision == nil || hasGlobals || givesGlobal
}
