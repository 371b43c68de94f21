package placement

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// The deprecated steps that deliver components. They are known by name, since after a swap their definitions are KubeVela's.
const (
	typeDeployToEnvironment = "deploy2env"
	typeDeployToMembers     = "deploy2runtime"
	typeApplyAll            = "apply-application"
	typeApplyAllAtOnce      = "apply-application-in-parallel"
	typeApplyRemaining      = "apply-remaining"
)

// instancesOfTemplate returns what a step with a template delivers, if it is a built-in one that does.
func (s *Steps) instancesOfTemplate(step *workflow.Step) (instances []render.Instance, known bool, err error) {
	switch name, _, _ := strings.Cut(step.Type, "@"); name {
	case workflow.TypeDeploy:
		deploy, err := policy.DeployOf(step.Properties)
		if err == nil {
			instances, err = deploy.Place(s.snapshot, s.fleet)
		}
		return instances, true, err
	case workflow.TypeDeployComponents:
		deploy, isBuiltIn := policy.DeployComponentsOf(step.Properties)
		instances, err = deploy.Place(s.snapshot, s.fleet)
		return instances, isBuiltIn, err
	case typeDeployToEnvironment:
		if step.Properties == nil {
			return nil, false, nil
		}
		instances, err = s.inEnvironment(step)
	case typeDeployToMembers:
		instances, err = s.onMembers(step)
	case typeApplyAll, typeApplyAllAtOnce:
		instances = placedAt(render.Placement{}, policy.Unconnected(s.snapshot))
	case typeApplyRemaining:
		instances, err = s.remaining(step)
	default:
		return nil, false, nil
	}
	return instances, true, err
}

func (s *Steps) inEnvironment(step *workflow.Step) ([]render.Instance, error) {
	properties, err := propertiesOf[struct{ Policy, Env string }](step)
	if err != nil {
		return nil, err
	}
	components, at, err := policy.Environment(s.snapshot, properties.Policy, properties.Env)
	return placedAt(at, components), err
}

func (s *Steps) remaining(step *workflow.Step) ([]render.Instance, error) {
	properties, err := propertiesOf[struct{ Exceptions []string }](step)
	components := slices.DeleteFunc(policy.Unconnected(s.snapshot), func(component v1beta1.Component) bool {
		return slices.Contains(properties.Exceptions, component.Name)
	})
	return placedAt(render.Placement{}, components), err
}

// onMembers takes a step that names no clusters to mean all members, and an empty list to mean none.
func (s *Steps) onMembers(step *workflow.Step) (instances []render.Instance, err error) {
	properties, err := propertiesOf[struct{ Clusters []string }](step)
	if err != nil {
		return nil, err
	}
	clusters := properties.Clusters
	if clusters == nil {
		clusters, err = s.memberNames()
	}
	components := policy.Unconnected(s.snapshot)
	for _, cluster := range clusters {
		instances = append(instances, placedAt(render.Placement{Cluster: cluster}, components)...)
	}
	return instances, err
}

func placedAt(at render.Placement, components []v1beta1.Component) (instances []render.Instance) {
	for _, component := range components {
		instances = append(instances, render.Instance{Component: component, Placement: at})
	}
	return instances
}

func propertiesOf[Properties any](step *workflow.Step) (properties Properties, err error) {
	if step.Properties == nil {
		return properties, nil
	}
	if err := json.Unmarshal(step.Properties.Raw, &properties); err != nil {
		return properties, fmt.Errorf("properties: %w", err)
	}
	return properties, nil
}
