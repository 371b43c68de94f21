package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Conflict is a trait that may not be on one component with a trait before it.
type Conflict struct {
	// Component and Trait are the positions of the later one.
	Component, Trait int
	Problem          string
}

func (c Conflict) Error() string { return c.Problem }

// Conflicts applies the conflictsWith of the traits' definitions. One side's rule is enough. A trait whose definition is not
// in defs is skipped.
func Conflicts(defs *v1beta1.Definitions, components []v1beta1.Component) (conflicts []Conflict) {
	for i, component := range components {
		var earlier []*v1beta1.TraitDefinition
		for j, trait := range component.Traits {
			name, _, _ := strings.Cut(trait.Type, "@")
			later := cmp.Or(defs.TraitDefinitions[trait.Type], defs.TraitDefinitions[name])
			if later == nil {
				continue
			}
			if k := slices.IndexFunc(earlier, func(other *v1beta1.TraitDefinition) bool { return excludes(other, later) || excludes(later, other) }); k >= 0 {
				conflicts = append(conflicts, Conflict{i, j, fmt.Sprintf(
					"component %q: trait %q conflicts with trait %q (conflictsWith); keep one", component.Name, later.Name, earlier[k].Name)})
			}
			if !slices.Contains(earlier, later) {
				earlier = append(earlier, later)
			}
		}
	}
	return conflicts
}

func excludes(owner, other *v1beta1.TraitDefinition) bool {
	resource := other.Spec.DefinitionRef.Name
	_, group, _ := strings.Cut(resource, ".")
	return slices.ContainsFunc(owner.Spec.ConflictsWith, func(rule string) bool {
		if text, isSelector := strings.CutPrefix(rule, "labelSelector:"); isSelector {
			selector, err := labels.Parse(text)
			return err == nil && selector.Matches(labels.Set(other.Labels))
		}
		return rule == "*" || rule == other.Name || resource != "" && rule == resource || group != "" && rule == "*."+group
	})
}
