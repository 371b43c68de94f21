package policy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
)

// DeployComponents is what a deploy-components step asks for.
type DeployComponents struct {
	Components []PlacedComponent `json:"components"`
}

// PlacedComponent names a component, and the policies that say where it goes.
type PlacedComponent struct {
	Name     string   `json:"name"`
	Policies []string `json:"policies"`
}

// DeployComponentsOf reads the properties of a step of the type deploy-components. ok is false, and the result empty, if they have
// another form: KubeVela took that name only in v1.11, so a user's own definition may have it.
func DeployComponentsOf(properties *runtime.RawExtension) (deploy DeployComponents, ok bool) {
	if properties == nil || decodeStrictly(properties.Raw, &deploy) != nil || deploy.Components == nil {
		return DeployComponents{}, false
	}
	return deploy, true
}

// Place returns what the step delivers, component by component. Only topology policies count.
func (d DeployComponents) Place(snapshot *v1beta1.Snapshot, fleet Fleet) ([]render.Instance, error) {
	components := map[string]v1beta1.Component{}
	for _, component := range Unconnected(snapshot) {
		components[component.Name] = component
	}
	var unknown []string
	for _, entry := range d.Components {
		if _, found := components[entry.Name]; !found {
			unknown = append(unknown, fmt.Sprintf("%q", entry.Name))
		}
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("the Application has no component %s", strings.Join(unknown, ", "))
	}
	type key struct {
		name string
		at   render.Placement
	}
	var placed []render.Instance
	seen := sets.New[key]()
	for _, entry := range d.Components {
		policies, err := Named(snapshot, entry.Policies)
		if err != nil {
			return nil, fmt.Errorf("component %q: %w", entry.Name, err)
		}
		placements, err := fleet.Placements(policies)
		if err != nil {
			return nil, fmt.Errorf("component %q: %w", entry.Name, err)
		}
		for _, at := range placements {
			if !seen.Has(key{entry.Name, at}) {
				seen.Insert(key{entry.Name, at})
				placed = append(placed, render.Instance{Component: components[entry.Name], Placement: at})
			}
		}
	}
	return placed, nil
}

// Unconnected returns a revision's components without their inputs and outputs, for a step that does not pass values between them.
func Unconnected(snapshot *v1beta1.Snapshot) []v1beta1.Component {
	components := slices.Clone(snapshot.Application.Spec.Components)
	for i := range components {
		components[i].Inputs, components[i].Outputs = nil, nil
	}
	return components
}
