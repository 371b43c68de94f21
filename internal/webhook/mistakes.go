package webhook

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/validate"
)

// mistakes refuses what would fail the run at its start.
func (r *review) mistakes(defs *v1beta1.Definitions, v *result) {
	for _, m := range validate.Policies(r.policies, r.DeprecatedPolicySpec) {
		v.refuse(r.policyPath(m.Index).Child(m.Field), "%s", m.Problem)
	}
	for _, m := range validate.Warnings(r.policies) {
		v.warn(r.policyPath(m.Index).Child(m.Field), "%s", m.Problem)
	}
	steps := make([]v1alpha1.SubStep, len(r.steps))
	for i, step := range r.steps {
		steps[i] = step.SubStep
	}
	ofSteps := slices.Concat(validate.StepProperties(defs, steps), validate.Placements(r.policies, steps), validate.Conditions(r.object.Spec.Components, steps))
	for _, m := range ofSteps {
		v.refuse(r.steps[m.Index].path.Child(m.Field), "%s", m.Problem)
	}
}

// policyPath names a Policy object by its name, since it has no place in the spec.
func (r *review) policyPath(i int) *field.Path {
	if i < len(r.object.Spec.Policies) {
		return policiesPath.Index(i)
	}
	return policiesPath.Key(r.policies[i].Name)
}
