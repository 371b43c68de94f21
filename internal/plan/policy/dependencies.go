package policy

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Dependencies gives for each component those that it needs. It has no cycles.
type Dependencies map[string][]string

// DependenciesOf follows dependsOn, and inputs to their outputs. It cuts cycles, which must not hold up a deletion.
func DependenciesOf(components []v1beta1.Component) Dependencies {
	producers := map[string][]string{}
	for _, component := range components {
		for _, output := range component.Outputs {
			producers[output.Name] = append(producers[output.Name], component.Name)
		}
	}
	needs := Dependencies{}
	for _, component := range components {
		needs[component.Name] = append(needs[component.Name], component.DependsOn...)
		for _, input := range component.Inputs {
			variable, _, _ := strings.Cut(input.From, ".")
			needs[component.Name] = slices.Concat(needs[component.Name], producers[input.From], producers[variable])
		}
	}
	visited, open := sets.New[string](), sets.New[string]()
	var visit func(name string)
	visit = func(name string) {
		if visited.Has(name) {
			return
		}
		visited.Insert(name)
		open.Insert(name)
		needs[name] = slices.DeleteFunc(needs[name], open.Has)
		for _, needed := range needs[name] {
			visit(needed)
		}
		open.Delete(name)
	}
	for _, component := range components {
		visit(component.Name)
	}
	return needs
}

// NeededBy returns the components that any of those present needs, directly or not.
func (d Dependencies) NeededBy(present []string) sets.Set[string] {
	needed := sets.New[string]()
	for queue := slices.Clone(present); len(queue) > 0; queue = queue[1:] {
		for _, name := range d[queue[0]] {
			if !needed.Has(name) {
				needed.Insert(name)
				queue = append(queue, name)
			}
		}
	}
	return needed
}
