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
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Placements finds the deploy steps that name no topology policy while the Application has one that no step names. Such a step
// would deliver to the Application's own namespace, and prune the real placement. policies start with those of the spec.
func Placements(policies []v1beta1.ApplicationPolicy, steps []v1alpha1.SubStep) (mistakes []Mistake) {
	var topologies []string
	for i, p := range policies {
		if p.Type == policy.TypeTopology {
			topologies = append(topologies, workflow.PolicyName(p, i))
		}
	}
	isTopology := func(name string) bool { return slices.Contains(topologies, name) }
	var unplaced []int
	for i, step := range steps {
		if name, _, _ := strings.Cut(step.Type, "@"); name != workflow.TypeDeploy {
			continue
		}
		if slices.ContainsFunc(step.Inputs, setsPolicies) {
			return nil // only the run can tell which policies are named
		}
		deploy, err := policy.DeployOf(step.Properties)
		if err == nil && !slices.ContainsFunc(deploy.Policies, isTopology) {
			unplaced = append(unplaced, i)
		}
	}
	if len(unplaced) == 0 {
		return nil
	}
	unused := slices.IndexFunc(topologies, func(name string) bool { return !isNamedBy(steps, name) })
	if unused < 0 {
		return nil
	}
	for _, i := range unplaced {
		mistakes = append(mistakes, Mistake{Index: i, Step: steps[i].Name, Field: "properties.policies", Problem: fmt.Sprintf(
			"it names no topology, so the policy %q, which no step names, would be ignored; name it here, or remove it", topologies[unused])})
	}
	return mistakes
}

func setsPolicies(input v1alpha1.Input) bool {
	return strings.HasPrefix(input.ParameterKey, "policies")
}

// isNamedBy looks at all of each step's properties, since any type of step may take a policy's name.
func isNamedBy(steps []v1alpha1.SubStep, name string) bool {
	quoted := []byte(strconv.Quote(name))
	return slices.ContainsFunc(steps, func(step v1alpha1.SubStep) bool {
		return step.Properties != nil && bytes.Contains(step.Properties.Raw, quoted)
	})
}
