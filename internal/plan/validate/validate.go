// Package validate finds the mistakes in an Application's steps and policies that would otherwise go unnoticed, and change
// where objects are delivered or skip an approval. Admission, the start of a run and the command line all call it. It evaluates
// nothing.
package validate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Mistake is one fault of a step or a policy.
type Mistake struct {
	// Index is the position of the step or the policy among those that were checked.
	Index int
	// One of Step and Policy is its name.
	Step, Policy string
	// Field is such as "if" or "properties.policy".
	Field   string
	Problem string
}

func (m Mistake) Error() string {
	if m.Policy != "" {
		return fmt.Sprintf("policy %q: %s", m.Policy, m.Problem)
	}
	return fmt.Sprintf("step %q: %s", m.Step, m.InStep())
}

// InStep words the mistake of a step for a place that names the step already.
func (m Mistake) InStep() string { return m.Field + ": " + m.Problem }

// Run checks all that a run of a revision follows. deprecatedSpec is the feature gate DeprecatedPolicySpec.
func Run(snapshot *v1beta1.Snapshot, plan *workflow.Plan, deprecatedSpec bool) []Mistake {
	spec := &snapshot.Application.Spec
	policies := slices.Clone(spec.Policies)
	for _, name := range slices.Sorted(maps.Keys(snapshot.Policies)) {
		object := snapshot.Policies[name]
		policies = append(policies, v1beta1.ApplicationPolicy{Name: object.Name, Type: object.Type, Properties: object.Properties})
	}
	steps := make([]v1alpha1.SubStep, len(plan.Steps))
	for i, step := range plan.Steps {
		steps[i] = step.SubStep
	}
	mistakes := slices.Concat(Policies(policies, deprecatedSpec), StepProperties(&snapshot.Definitions, steps), Placements(policies, steps))
	if plan.SuspendOnFailure {
		return mistakes // conditions are ignored then
	}
	return append(mistakes, Conditions(spec.Components, steps)...)
}

// Policies finds the properties of built-in policies that are unknown, or would be ignored.
func Policies(policies []v1beta1.ApplicationPolicy, deprecatedSpec bool) (mistakes []Mistake) {
	for i, err := range policy.Check(policies, deprecatedSpec) {
		if err != nil {
			mistakes = append(mistakes, Mistake{Index: i, Policy: cmp.Or(policies[i].Name, policies[i].Type), Field: "properties", Problem: err.Error()})
		}
	}
	return mistakes
}

// Warnings finds what is ignored in policies, and yet stops no run.
func Warnings(policies []v1beta1.ApplicationPolicy) (mistakes []Mistake) {
	for _, i := range policy.NotEnabled(policies) {
		mistakes = append(mistakes, Mistake{Index: i, Policy: cmp.Or(policies[i].Name, policies[i].Type), Field: "properties", Problem: "rules are ignored without enable: true"})
	}
	return mistakes
}

func didYouMean(suggestion string) string {
	if suggestion == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", suggestion)
}
