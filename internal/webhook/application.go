package webhook

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/validate"
	"mizzen.dev/mizzen/internal/store/catalog"
)

var (
	componentsPath = specPath.Child("components")
	policiesPath   = specPath.Child("policies")
	workflowPath   = specPath.Child("workflow")
)

// review is the check of one Application whose spec is new or changed.
type review struct {
	*admitter
	applicationRequest
	// steps are the Application's own or those of the Workflow that it names, with sub-steps after their group.
	steps []placedStep
	// policies are the Application's own, and the Policy objects that its steps name.
	policies []v1beta1.ApplicationPolicy
}

type placedStep struct {
	v1alpha1.SubStep
	path  *field.Path
	isSub bool
}

func (a *admitter) validateApplication(ctx context.Context, r applicationRequest, v *result) error {
	if r.old != nil && r.old.DeletionTimestamp != nil {
		return nil
	}
	if isPulledBothWays(r.object) && (changesSpec(r) || !isPulledBothWays(r.old)) {
		v.refuse(annotationsPath.Key(oam.AnnotationAutoUpdate), "it follows definitions and %s freezes them; keep one", oam.AnnotationPublishVersion)
	}
	if a.Policies.ForbidsSkipping() && revision.SkipsGlobals(r.object) && (r.old == nil || !revision.SkipsGlobals(r.old)) {
		v.refuse(annotationsPath.Key(oam.AnnotationSkipGlobalPolicies), "global policies may not be skipped (--allow-skip-global-policies=false)")
	}
	if !a.checkSupport(r, v) || !changesSpec(r) {
		return nil
	}
	check := &review{admitter: a, applicationRequest: r}
	if err := check.loadSteps(ctx, v); err != nil || !check.isWithinLimits(v) {
		return err
	}
	check.names(v)
	check.timeouts(v)
	if err := check.loadPolicies(ctx, v); err != nil {
		return err
	}
	// Further messages would tell of definitions that are not for this namespace.
	if allowed, err := check.restrictions(ctx, v); err != nil || !allowed {
		return err
	}
	return check.againstDefinitions(ctx, v)
}

func isPulledBothWays(app *v1beta1.Application) bool {
	return app.Annotations[oam.AnnotationAutoUpdate] == "true" && app.Annotations[oam.AnnotationPublishVersion] != ""
}

func (r *review) isWithinLimits(v *result) bool {
	before := len(v.problems)
	if err := r.Limits.CheckComponents(len(r.object.Spec.Components)); err != nil {
		v.refuse(componentsPath, "%v", err)
	}
	if err := r.Limits.CheckSteps(len(r.steps)); err != nil {
		v.refuse(workflowPath, "%v", err)
	}
	return len(v.problems) == before
}

func (r *review) names(v *result) {
	first := map[string]*field.Path{}
	claim := func(name string, path *field.Path) {
		if other, taken := first[name]; taken {
			v.refuse(path.Child("name"), "duplicate name %q, which %s has too", name, other)
		} else {
			first[name] = path
		}
	}
	for i, component := range r.object.Spec.Components {
		claim(component.Name, componentsPath.Index(i))
	}
	clear(first)
	for _, step := range r.steps {
		if step.Name != "" {
			claim(step.Name, step.path)
		}
	}
}

func (r *review) timeouts(v *result) {
	for _, step := range r.steps {
		if _, err := time.ParseDuration(step.Timeout); step.Timeout != "" && err != nil {
			report := v.refuse
			if step.isSub {
				report = v.warn // vela-core admits these
			}
			report(step.path.Child("timeout"), "expected a duration such as 30s or 5m, got %q", step.Timeout)
		}
	}
}

// againstDefinitions believes the cache only when it finds no fault: a definition may have come or changed a moment ago.
func (r *review) againstDefinitions(ctx context.Context, v *result) error {
	found := &result{}
	cached, err := r.resolve(ctx, r.client)
	if err == nil && len(cached.missing) == 0 {
		if err := r.check(ctx, cached, found); err != nil || found.isClean() {
			return err
		}
	}
	current, err := r.resolve(ctx, r.server)
	if err != nil {
		return err
	}
	if !found.isClean() && len(current.missing) == 0 && equality.Semantic.DeepEqual(cached.definitions, current.definitions) {
		v.add(found)
		return nil
	}
	return r.check(ctx, current, v)
}

func (r *review) check(ctx context.Context, found resolution, v *result) error {
	if r.CheckPermissions {
		// Further messages would tell of definitions that the requester may not read.
		if allowed, err := r.permissions(ctx, found, v); err != nil || !allowed {
			return err
		}
	}
	if !r.supportsDefinitions(&found.definitions, v) {
		return nil
	}
	if abstract := catalog.AbstractUses(&found.definitions, r.uses()); len(abstract) > 0 {
		v.refuseViolations(r.mentions(), abstract)
		return nil
	}
	for _, conflict := range validate.Conflicts(&found.definitions, r.object.Spec.Components) {
		v.refuse(componentsPath.Index(conflict.Component).Child("traits").Index(conflict.Trait).Child("type"), "%v", conflict)
	}
	r.mistakes(&found.definitions, v)
	ctx, cancel := forEvaluation(ctx)
	defer cancel()
	if err := v.warnIfSlow(ctx, componentsPath, r.immutables(ctx, &found.definitions, v)); err != nil || r.SkipDryRun {
		return err
	}
	if len(found.missing) == 0 {
		return r.trial(ctx, &found.definitions, v)
	}
	for _, m := range r.mentions() {
		if missing := found.missing[m.definitionType]; missing != nil {
			v.refuse(m.path, "%v", missing)
		}
	}
	return nil
}
