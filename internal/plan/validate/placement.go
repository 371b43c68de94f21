package validate

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Placements finds the deploy steps, and the components of deploy-components steps, that name no topology policy while the
// Application has one that no step names. They would go to the Application's own namespace, and the real placement would be pruned.
// It also finds the policies that a deploy-components step names and would ignore. policies start with those of the spec.
func Placements(policies []v1beta1.ApplicationPolicy, steps []v1alpha1.SubStep) (mistakes []Mistake) {
	typeOf, unused, unusedWaves := map[string]string{}, "", ""
	for i, p := range policies {
		name := workflow.PolicyName(p, i)
		typeOf[name] = p.Type
		if unusedWaves == "" && p.Type == waves.Type && !isNamedBy(steps, name) {
			unusedWaves = name
		}
		if unused == "" && p.Type == policy.TypeTopology && !isNamedBy(steps, name) {
			unused = name
		}
	}
	if slices.ContainsFunc(steps, takesPoliciesAsInput) {
		unused, unusedWaves = "", "" // only the run can tell which policies are named
	}
	isTopology := func(name string) bool { return typeOf[name] == policy.TypeTopology }
	changesComponents := func(name string) bool {
		return typeOf[name] == policy.TypeOverride || typeOf[name] == policy.TypeReplication || typeOf[name] == waves.Type
	}
	for i, step := range steps {
		for _, list := range policy.ListsIn(step) {
			add := func(format string, args ...any) {
				mistakes = append(mistakes, Mistake{Index: i, Step: step.Name, Field: "properties." + list.Field, Problem: fmt.Sprintf(format, args...)})
			}
			if unused != "" && !slices.ContainsFunc(list.Names, isTopology) {
				add("it names no topology, so the policy %q, which no step names, would be ignored; name it here, or remove it", unused)
			}
			if unusedWaves != "" {
				add("no step names the waves policy %q, so all clusters would change at once; name it in a deploy step, or remove it", unusedWaves)
				unusedWaves = ""
			}
			if j := slices.IndexFunc(list.Names, changesComponents); j >= 0 && list.OnlyTopologies {
				add("the %s policy %q would be ignored; use a deploy step, or leave it out", typeOf[list.Names[j]], list.Names[j])
			}
		}
	}
	return mistakes
}

func takesPoliciesAsInput(step v1alpha1.SubStep) bool {
	name, _, _ := strings.Cut(step.Type, "@")
	field, takesPolicies := map[string]string{workflow.TypeDeploy: "policies", workflow.TypeDeployComponents: "components"}[name]
	return takesPolicies && slices.ContainsFunc(step.Inputs, func(input v1alpha1.Input) bool { return strings.HasPrefix(input.ParameterKey, field) })
}

// isNamedBy looks at all of each step's properties, since any type of step may take a policy's name.
func isNamedBy(steps []v1alpha1.SubStep, name string) bool {
	quoted := []byte(strconv.Quote(name))
	return slices.ContainsFunc(steps, func(step v1alpha1.SubStep) bool {
		return step.Properties != nil && bytes.Contains(step.Properties.Raw, quoted)
	})
}
