package catalog

import (
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// stepsWithoutDefinition are run by the workflow engine itself.
var stepsWithoutDefinition = []string{"apply-component", "builtin-apply-component", "suspend", "step-group"}

// Use is one mention of a definition in an Application.
type Use struct {
	Kind v1beta1.DefinitionType
	// Type is as written: web, or web@v3.
	Type string

	// part and partName say where it is used, as in component "shop".
	part, partName string
}

// Name returns the type without its pin.
func (u Use) Name() string {
	name, _, _ := strings.Cut(u.Type, "@")
	return name
}

// Pinned reports whether the type asks for a revision.
func (u Use) Pinned() bool { return strings.Contains(u.Type, "@") }

func (u Use) revisionName() string { return strings.Replace(u.Type, "@", "-", 1) }

func (u Use) blame(err error) error { return fmt.Errorf("%s %q: %w", u.part, u.partName, err) }

// Uses lists every mention of a definition in a spec, in order.
func Uses(spec *v1beta1.ApplicationSpec) []Use {
	var uses []Use
	for _, component := range spec.Components {
		uses = append(uses, Use{v1beta1.DefinitionComponent, component.Type, "component", component.Name})
		for _, trait := range component.Traits {
			uses = append(uses, Use{v1beta1.DefinitionTrait, trait.Type, "component", component.Name})
		}
	}
	for _, policy := range spec.Policies {
		uses = append(uses, Use{v1beta1.DefinitionPolicy, policy.Type, "policy", policy.Name})
	}
	for _, step := range stepsOf(spec) {
		if !slices.Contains(stepsWithoutDefinition, step.Type) {
			uses = append(uses, Use{v1beta1.DefinitionWorkflowStep, step.Type, "step", step.Name})
		}
	}
	return uses
}

// TypesOf lists the names of the definitions that a spec uses, without pins, once each.
func TypesOf(spec *v1beta1.ApplicationSpec) []string {
	var names []string
	for _, use := range AllUses(spec) {
		names = append(names, use.Name())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// snapshotKeys gives each distinct use its key in a snapshot. vela-core looks steps up by their full type, and all else by the
// name without a pin. So that name is the key of the unpinned use or, without one, of the first. Other uses have their full
// type as the key.
func snapshotKeys(uses []Use) map[variant]string {
	keys, bareTaken := map[variant]string{}, map[variant]bool{}
	for _, use := range uses {
		if !use.Pinned() {
			bareTaken[use.variant()] = true
		}
	}
	for _, use := range uses {
		if _, seen := keys[use.variant()]; seen {
			continue
		}
		keys[use.variant()] = use.Type
		if bare := (variant{use.Kind, use.Name()}); use.Kind != v1beta1.DefinitionWorkflowStep && !bareTaken[bare] {
			keys[use.variant()], bareTaken[bare] = use.Name(), true
		}
	}
	return keys
}

// variant is a Use without its place.
type variant struct {
	kind v1beta1.DefinitionType
	typ  string
}

func (u Use) variant() variant { return variant{u.Kind, u.Type} }
