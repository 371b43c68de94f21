package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// rewriteLifetime is how long the results of scoped policies are used again, so that their calls are not made at each pass.
const rewriteLifetime = time.Minute

// wish is what a revision is to be made from: the Application, as its scoped policies leave it.
type wish struct {
	spec     v1beta1.ApplicationSpec
	origin   revision.Origin
	policies []render.ScopedPolicy
	// granted is set if the latest revision stands for it.
	granted bool
}

// rewritten is the last result of the scoped policies, with what they were given.
type rewritten struct {
	*render.Rewrite
	given rewriteInput
	at    time.Time
}

type rewriteInput struct {
	Generation          int64
	Labels, Annotations map[string]string
	Policies            []render.ScopedPolicy
}

func (p *pass) withSpec(spec v1beta1.ApplicationSpec) *v1beta1.Application {
	return &v1beta1.Application{ObjectMeta: p.app.ObjectMeta, Spec: spec}
}

// wishOf runs the scoped policies, if there are any, and reports what they did.
func (p *pass) wishOf(ctx context.Context, latest *revision.Revision) (wish, error) {
	if !p.options.ScopedPolicies {
		return wish{spec: p.app.Spec, granted: p.stillServes(ctx, latest, p.app)}, p.reportPolicies(ctx, nil, p.app.Spec)
	}
	frozen := latest != nil && latest.Freezes(p.app)
	unedited := latest != nil && latest.WasMadeFrom(&p.app.Spec)
	settled := frozen || unedited && !followsPolicies(p.app) && p.stillServes(ctx, latest, p.withSpec(latest.Snapshot.Application.Spec))
	w, result, err := p.rewrite(ctx, latest, settled)
	if err != nil {
		if frozen && !isRace(err) {
			return wish{granted: true}, nil // whatever is wrong is not part of what was published
		}
		if unedited && lacksAuthor(ctx) && !isRace(err) {
			return wish{granted: true}, nil // the policies' calls fail without an author, and no run needs them
		}
		return w, p.withCure(err)
	}
	if latest != nil {
		held := revision.OriginOf(latest.Snapshot)
		if latest.LacksOrigin() {
			held, latest.AssumedOrigin = w.origin, w.origin
		}
		if settled || unedited && result != nil && slices.ContainsFunc(result.Effects, mayPass) {
			w.spec, w.origin = latest.Snapshot.Application.Spec, held
		}
		w.granted = settled || w.origin == held && p.stillServes(ctx, latest, p.withSpec(w.spec))
	}
	return w, p.reportPolicies(ctx, result, w.spec)
}

func followsPolicies(app *v1beta1.Application) bool {
	return app.Annotations[oam.AnnotationAutoRevision] == "true"
}

// mayPass reports a global policy that was skipped for a passing cause, which is no reason to take back what it did.
func mayPass(effect render.Effect) bool {
	_, invalid := errors.AsType[*render.InvalidError](effect.Err)
	return effect.Err != nil && !invalid
}

// rewrite takes the definitions from the latest revision if that is to stay. The result is nil if no policy applies.
func (p *pass) rewrite(ctx context.Context, latest *revision.Revision, settled bool) (w wish, result *render.Rewrite, err error) {
	withGlobals := p.options.GlobalPolicies && p.app.Annotations[oam.AnnotationSkipGlobalPolicies] != "true"
	if settled {
		w.policies, err = render.ScopedPolicies(latest.Snapshot.PolicyDefinitions, &p.app.Spec, withGlobals)
		for i, policy := range w.policies {
			w.policies[i].Version = latest.Snapshot.PolicyVersions[policy.VersionKey()]
		}
	} else {
		w.policies, err = p.catalog.ScopedPolicies(ctx, p.app, withGlobals)
	}
	if w.spec = p.app.Spec; err != nil || len(w.policies) == 0 {
		return w, nil, err
	}
	if result, err = p.runPolicies(ctx, w.policies); err != nil {
		return w, nil, err
	}
	if slices.ContainsFunc(result.Effects, mayPass) {
		p.wakeAt(p.memory.rewritten.at.Add(rewriteLifetime))
	}
	w.spec = result.Spec
	w.origin, err = revision.NewOrigin(&p.app.Spec, result.Custom)
	return w, result, err
}

// runPolicies also writes the labels and annotations that they give to the Application.
func (p *pass) runPolicies(ctx context.Context, policies []render.ScopedPolicy) (*render.Rewrite, error) {
	given := func() rewriteInput { return rewriteInput{p.app.Generation, p.app.Labels, p.app.Annotations, policies} }
	if last := p.memory.rewritten; last != nil && time.Since(last.at) < rewriteLifetime && equality.Semantic.DeepEqual(last.given, given()) {
		return last.Rewrite, nil
	}
	version, err := p.delivery.ClusterVersion()
	if err != nil {
		return nil, err
	}
	result, err := p.deliverer.Renderer.Rewrite(p.delivery.ForTemplates(ctx, ""), render.Input{Application: p.app, ClusterVersion: version}, policies)
	if err != nil {
		return nil, p.delivery.NoteSlow(err)
	}
	newLabels, newAnnotations := labels.Merge(p.app.Labels, result.Labels), labels.Merge(p.app.Annotations, result.Annotations)
	if !labels.Equals(newLabels, p.app.Labels) || !labels.Equals(newAnnotations, p.app.Annotations) {
		if err := p.patchMetadata(ctx, func(app *v1beta1.Application) { app.Labels, app.Annotations = newLabels, newAnnotations }); err != nil {
			return nil, fmt.Errorf("writing the labels and annotations that policies give: %w", err)
		}
	}
	p.memory.rewritten = &rewritten{Rewrite: result, given: given(), at: time.Now()}
	return result, nil
}
