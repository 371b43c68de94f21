package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
)

// generatedProperties holds the properties of any generated step.
type generatedProperties struct {
	Component string   `json:"component,omitempty"`
	Policies  []string `json:"policies,omitempty"`
	Policy    string   `json:"policy,omitempty"`
	Env       string   `json:"env,omitempty"`
}

// PolicyName returns the name of the policy at a position in spec.policies, which need not give one.
func PolicyName(policy v1beta1.ApplicationPolicy, position int) string {
	return cmp.Or(policy.Name, fmt.Sprintf("%s-auto-gen-%d", policy.Type, position))
}

// Generated returns the steps of an Application that lists none.
func Generated(spec *v1beta1.ApplicationSpec) ([]v1alpha1.Step, error) {
	steps, _, err := generate(spec)
	return steps, err
}

func generate(spec *v1beta1.ApplicationSpec) (steps []v1alpha1.Step, perComponent bool, err error) {
	add := func(name, stepType string, properties generatedProperties) {
		raw, _ := json.Marshal(properties) // strings always encode
		steps = append(steps, v1alpha1.Step{SubStep: v1alpha1.SubStep{Name: name, Type: stepType, Properties: &runtime.RawExtension{Raw: raw}}})
	}
	named := map[string][]string{}
	for i, policy := range spec.Policies {
		named[policy.Type] = append(named[policy.Type], PolicyName(policy, i))
	}
	refersToObjects := slices.ContainsFunc(spec.Components, func(component v1beta1.Component) bool { return component.Type == "ref-objects" })
	switch {
	case len(named["topology"]) > 0:
		for _, topology := range named["topology"] {
			add("deploy-"+topology, TypeDeploy, generatedProperties{Policies: slices.Concat(named["override"], named["waves"], []string{topology})})
		}
	case len(named["override"]) > 0 || refersToObjects:
		add("deploy", TypeDeploy, generatedProperties{Policies: named["override"]})
	case len(named["env-binding"]) > 0:
		for i, policy := range spec.Policies {
			var binding struct{ Envs []struct{ Name string } }
			if policy.Type != "env-binding" {
				continue
			}
			name := PolicyName(policy, i)
			if err := decodeProperties(policy.Properties, &binding); err != nil {
				return nil, false, fmt.Errorf("policy %q: %w", name, err)
			}
			for _, env := range binding.Envs {
				add("deploy-"+name+"-"+env.Name, "deploy2env", generatedProperties{Policy: name, Env: env.Name})
			}
		}
	default:
		for _, component := range spec.Components {
			add(component.Name, TypeApplyComponent, generatedProperties{Component: component.Name})
		}
		return steps, true, nil
	}
	return steps, false, nil
}
