package application

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// rewriteLifetime is how long the results of scoped policies are used again, so that their calls are not made at each reconcile.
const rewriteLifetime = time.Minute

// scopedPolicies runs the policies that rewrite an Application, and reports what they did.
type scopedPolicies struct {
	*scope
	// delivery is that of the run in status.
	delivery *deliver.Delivery
}

// lastRewrite is the last result of the scoped policies, with what they were given.
type lastRewrite struct {
	*render.Rewrite
	given rewriteInput
	at    time.Time
}

type rewriteInput struct {
	Generation          int64
	Labels, Annotations map[string]string
	Policies            []render.ScopedPolicy
}

func (p scopedPolicies) resolver() revision.Resolver {
	return revision.Resolver{Catalog: p.catalog, Rewrite: p.rewrite, ScopedPolicies: p.options.ScopedPolicies, GlobalPolicies: p.options.GlobalPolicies}
}

// desired returns what the Application's revision has to hold. It writes the labels and annotations that policies give.
func (p scopedPolicies) desired(ctx context.Context) (revision.Desired, error) {
	latest := p.delivery.Target.Revision
	desired, err := p.resolver().Desired(ctx, p.app, latest)
	if err != nil && lacksAuthor(ctx) && latest != nil && latest.WasMadeFrom(&p.app.Spec) {
		return revision.Desired{UpToDate: true}, nil // the policies' calls fail without an author, and no run needs them
	}
	if err != nil || desired.RewriteFailed {
		return desired, err
	}
	if wanted := desired.App; !labels.Equals(wanted.Labels, p.app.Labels) || !labels.Equals(wanted.Annotations, p.app.Annotations) {
		if err := p.patchMetadata(ctx, func(app *v1beta1.Application) { app.Labels, app.Annotations = wanted.Labels, wanted.Annotations }); err != nil {
			return desired, fmt.Errorf("writing the labels and annotations that policies give: %w", err)
		}
		p.memory.rewrite.given.Labels, p.memory.rewrite.given.Annotations = p.app.Labels, p.app.Annotations
	}
	if desired.HasTransientFailure() {
		p.waits.RequeueAt(p.memory.rewrite.at.Add(rewriteLifetime))
	}
	return desired, p.report(ctx, desired.Rewrite, desired.App.Spec)
}

func (p scopedPolicies) rewrite(ctx context.Context, policies []render.ScopedPolicy) (*render.Rewrite, error) {
	given := rewriteInput{p.app.Generation, p.app.Labels, p.app.Annotations, policies}
	if last := p.memory.rewrite; last != nil && time.Since(last.at) < rewriteLifetime && equality.Semantic.DeepEqual(last.given, given) {
		return last.Rewrite, nil
	}
	version, err := p.deliverer.Cluster.Version("")
	if err != nil {
		return nil, err
	}
	result, err := p.deliverer.Renderer.Rewrite(p.delivery.ForTemplates(ctx, ""), render.Input{Application: p.app, ClusterVersion: version}, policies)
	if err != nil {
		return nil, p.waits.IfSlow(err)
	}
	p.memory.rewrite = &lastRewrite{Rewrite: result, given: given, at: time.Now()}
	return result, nil
}
