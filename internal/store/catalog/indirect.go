package catalog

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// componentPatch is a component as a policy or a step writes it. It need not have a type.
type componentPatch struct {
	Type   string
	Traits []struct {
		Type    string
		Disable bool
	}
}

// AllUses is Uses, followed by the component and trait types in the properties of policies and steps.
func AllUses(spec *v1beta1.ApplicationSpec) []Use {
	uses := Uses(spec)
	for i, policy := range spec.Policies {
		policy.Name = workflow.PolicyName(policy, i)
		uses = append(uses, UsesInPolicy(policy)...)
	}
	for _, step := range stepsOf(spec) {
		uses = append(uses, UsesInStep(step)...)
	}
	return uses
}

// UsesInPolicy lists the types that an override or env-binding policy gives to components.
func UsesInPolicy(policy v1beta1.ApplicationPolicy) []Use {
	type patch struct{ Components []componentPatch }
	var patches []componentPatch
	switch policy.Type {
	case "override":
		patches = Decoded[patch](policy.Properties).Components
	case "env-binding":
		for _, env := range Decoded[struct{ Envs []struct{ Patch patch } }](policy.Properties).Envs {
			patches = append(patches, env.Patch.Components...)
		}
	}
	return usesIn(patches, "policy", policy.Name)
}

// UsesInStep lists the types of a component, or of policies, that a step spells out.
func UsesInStep(step v1alpha1.SubStep) (uses []Use) {
	if step.Type == workflow.TypeBuiltInApplyComponent {
		return usesIn([]componentPatch{Decoded[struct{ Value componentPatch }](step.Properties).Value}, "step", step.Name)
	}
	for _, policy := range Decoded[struct{ InlinePolicies []v1beta1.ApplicationPolicy }](step.Properties).InlinePolicies {
		for _, use := range UsesInPolicy(policy) {
			uses = append(uses, Use{use.Kind, use.Type, "step", step.Name})
		}
	}
	return uses
}

func usesIn(patches []componentPatch, part, partName string) (uses []Use) {
	for _, patch := range patches {
		if patch.Type != "" {
			uses = append(uses, Use{v1beta1.DefinitionComponent, patch.Type, part, partName})
		}
		for _, trait := range patch.Traits {
			if trait.Type != "" && !trait.Disable {
				uses = append(uses, Use{v1beta1.DefinitionTrait, trait.Type, part, partName})
			}
		}
	}
	return uses
}

// Decoded returns as much of the properties as fits. Their types are for the step or policy to validate.
func Decoded[T any](properties *runtime.RawExtension) (value T) {
	if properties != nil {
		_ = json.Unmarshal(properties.Raw, &value)
	}
	return value
}

// resolveWithStepTypes is ResolveUses, and adds the types that the steps' templates spell out, as far as they exist.
func (c *Catalog) resolveWithStepTypes(ctx context.Context, app *v1beta1.Application, uses []Use) (v1beta1.Definitions, error) {
	found, err := c.ResolveUses(ctx, app, uses)
	written := len(uses)
	for _, t := range revision.TypesInSteps(&found) {
		use := Use{Kind: t.Kind, Type: t.Type, part: "a step's template, for", partName: t.Type}
		if _, err := c.searchFor(ctx, app).find(ctx, use); !isMissing(err) {
			uses = append(uses, use)
		}
	}
	if len(uses) == written {
		return found, err
	}
	return c.ResolveUses(ctx, app, uses)
}
