package application

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// rewriteLifetime is how long the results of scoped policies are used again, so that their calls are not made at each reconcile.
const rewriteLifetime = time.Minute

// scopedPolicies runs the policies that rewrite an Application, and reports what they did.
type scopedPolicies struct {
	*scope
	// delivery is that of the run in status.
	delivery *deliver.Delivery
}

// policyMemory is what is kept of an Application's scoped policies between reconciles.
type policyMemory struct {
	// rewrites has more than one result while an update is tried and held.
	rewrites []*pastRewrite
	// reportedContext is the context.custom of a revision that vela-core made, once it has been read.
	reportedContext map[string]json.RawMessage
	warnings        []revision.Warning
	// report is a digest of the ConfigMap about the policies, as last written or read.
	report [sha256.Size]byte
}

// pastRewrite is a result of scoped policies, with what they were given.
type pastRewrite struct {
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
	return revision.Resolver{Catalog: p.catalog, Rewrite: p.rewrite, ReportedContext: p.reportedContext, Policies: p.options.Policies, Support: p.options.Support}
}

func (p scopedPolicies) reportedContext(ctx context.Context) (_ map[string]json.RawMessage, err error) {
	memory := &p.memory.policies
	if memory.reportedContext == nil {
		memory.reportedContext, err = catalog.ReportedContext(ctx, p.uncached, p.app)
	}
	return memory.reportedContext, err
}

// desired returns what the Application's revision has to hold. It writes the labels and annotations that policies give.
func (p scopedPolicies) desired(ctx context.Context) (revision.Desired, error) {
	latest := p.delivery.Target.Revision
	desired, err := p.resolver().Desired(ctx, p.app, latest)
	if p.options.Policies.ForbidsSkipping() || p.app.Status.Conditions.Get(v1beta1.ConditionGlobalPolicies).Status != "" {
		p.setStatus(status.WithGlobalFailure(p.app, p.stored, problemOf(desired.GlobalFailure), p.now))
	}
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
		for _, past := range p.memory.policies.rewrites {
			past.given.Labels, past.given.Annotations = p.app.Labels, p.app.Annotations
		}
	}
	if desired.HasTransientFailure() {
		p.waits.RequeueAt(p.memory.policies.rewrites[0].at.Add(rewriteLifetime))
	}
	p.warn(p.options.Policies.Warnings(p.app, desired))
	return desired, p.report(ctx, desired)
}

// warn sends an event for each warning that is new. No status tells of them, so they do not wait for a write of that.
func (p scopedPolicies) warn(warnings []revision.Warning) {
	for _, warning := range warnings {
		if !slices.Contains(p.memory.policies.warnings, warning) {
			p.deliverer.Events.Event(p.app, corev1.EventTypeWarning, warning.Reason, status.Shorten(warning.Message))
		}
	}
	p.memory.policies.warnings = warnings
}

func (p scopedPolicies) rewrite(ctx context.Context, policies []render.ScopedPolicy) (*render.Rewrite, error) {
	memory, given := &p.memory.policies, rewriteInput{p.app.Generation, p.app.Labels, p.app.Annotations, policies}
	memory.rewrites = slices.DeleteFunc(memory.rewrites, func(past *pastRewrite) bool {
		return time.Since(past.at) >= rewriteLifetime || past.given.Generation != given.Generation ||
			!labels.Equals(past.given.Labels, given.Labels) || !labels.Equals(past.given.Annotations, given.Annotations)
	})
	for _, past := range memory.rewrites {
		if equality.Semantic.DeepEqual(past.given.Policies, policies) {
			return past.Rewrite, nil
		}
	}
	version, err := p.deliverer.Cluster.Version("")
	if err != nil {
		return nil, err
	}
	result, err := p.deliverer.Renderer.Rewrite(p.delivery.ForTemplates(ctx, ""), render.Input{Application: p.app, ClusterVersion: version}, policies)
	if err != nil {
		return nil, p.waits.IfSlow(err)
	}
	memory.rewrites = append(memory.rewrites, &pastRewrite{Rewrite: result, given: given, at: time.Now()})
	return result, nil
}
