package webhook

import (
	"context"
	"maps"
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/cue/schema"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// These conflict with a template whose switch is not a boolean.
const (
	booleanSwitch       = "\nenabled?: bool\n"
	booleanConfigSwitch = "config?: {enabled?: bool, ...}\n"
)

func (a *admitter) checkPolicy(ctx context.Context, d *v1beta1.PolicyDefinition, v *result) error {
	if d.Spec.Global && d.Spec.Scope != render.ScopeApplication {
		v.refuse(specPath.Child("scope"), "a global policy needs the scope %s", render.ScopeApplication)
	}
	template := catalog.View(d).Template()
	if template == "" {
		v.refuse(templatePath, "a policy needs a template")
	}
	answer, err := a.checkTemplate(ctx, template, v)
	if answer == nil || err != nil {
		return err
	}
	for _, function := range cueeval.MissingFunctions(template, false) {
		v.refuse(templatePath, "it uses %s, which does not exist", function)
	}
	if d.Spec.Global && len(answer.OpenAPI) > 0 {
		parameters, err := schema.Parse(answer.OpenAPI)
		if err != nil {
			return err
		}
		requireDefaults(parameters, "parameter", v)
	}
	template += booleanSwitch
	if d.Spec.Scope == render.ScopeApplication {
		template += booleanConfigSwitch
	}
	answer, err = a.inspect(ctx, template, v)
	if answer != nil && answer.Invalid != "" {
		v.refuse(templatePath, "enabled must be a boolean: %s", answer.Invalid)
	}
	return err
}

// checkGlobal applies --allow-namespace-global-policies. old is zero on creation.
func (a *admitter) checkGlobal(d, old catalog.Definition, v *result) {
	isGlobal := func(d catalog.Definition) bool {
		policy, isPolicy := d.Spec.(*v1beta1.PolicyDefinitionSpec)
		return isPolicy && policy.Global
	}
	if !a.Policies.NoNamespaceGlobals || !isGlobal(d) || d.Object.GetNamespace() == a.SystemNamespace {
		return
	}
	report := v.refuse
	if isGlobal(old) {
		report = v.warn
	}
	report(specPath.Child("global"), "a global policy is ignored outside namespace %s (--allow-namespace-global-policies=false)", a.SystemNamespace)
}

// requireDefaults refuses parameters without a default. It accepts what needs no value: a constant, and a list or map, which
// may be empty.
func requireDefaults(s *schema.Schema, path string, v *result) {
	switch {
	case len(s.Default) > 0 || len(s.Enum) == 1 || s.Type == "array":
	case s.Type == "object" || path == "parameter":
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			requireDefaults(s.Properties[name], path+"."+name, v)
		}
	default:
		v.refuse(templatePath, "%s needs a default, because no Application gives properties to a global policy", path)
	}
}
