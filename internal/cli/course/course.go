// Package course says what a run would deliver, as far as that can be told without running a step.
package course

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

const typeDeployToEnvironment = "deploy2env"

// Course is the deliveries of a run.
type Course struct {
	// Units has each component once for each of its places, as the last step to deliver it there has it.
	Units []Unit
	// Opaque holds the steps that may apply or delete any object.
	Opaque []Opaque
	// Conditional names the steps whose condition may keep a unit from being delivered. Units takes it that they run.
	Conditional []string
}

// Unit is a component in a place.
type Unit struct {
	render.Instance
	Step string
	// TakesInputs is true if some of its properties come from other steps or components.
	TakesInputs bool
}

// Opaque is a step whose effect is not known.
type Opaque struct {
	Step, Type string
	// Err is set if it delivers components, and they could not be placed.
	Err error
}

// Of follows the steps of a plan in their listed order.
func Of(snapshot *v1beta1.Snapshot, plan *workflow.Plan, fleet policy.Fleet) Course {
	var c Course
	type site struct {
		component string
		render.Placement
	}
	positions := map[site]int{}
	for _, step := range plan.Steps {
		placed, known, err := placedBy(snapshot, &step, fleet)
		if step.If != "" && step.If != "always" && (len(placed) > 0 || step.IsGroup() || isDependedOn(plan, step.Name)) {
			c.Conditional = append(c.Conditional, step.Name)
		}
		if err != nil || !known {
			c.Opaque = append(c.Opaque, Opaque{Step: step.Name, Type: step.Type, Err: err})
			continue
		}
		for _, p := range placed {
			unit := Unit{Instance: p, Step: step.Name, TakesInputs: setsProperties(&step) || len(p.Component.Inputs) > 0}
			at := site{p.Component.Name, p.Placement}
			at.Cluster, at.Namespace = cmp.Or(at.Cluster, oam.LocalCluster), cmp.Or(at.Namespace, snapshot.Application.Namespace)
			if i, again := positions[at]; again {
				c.Units[i] = unit
			} else {
				positions[at], c.Units = len(c.Units), append(c.Units, unit)
			}
		}
	}
	return c
}

func placedBy(snapshot *v1beta1.Snapshot, step *workflow.Step, fleet policy.Fleet) (placed []render.Instance, known bool, err error) {
	switch name, _, _ := strings.Cut(step.Type, "@"); {
	case step.Target != nil:
		return []render.Instance{{Component: step.Target.Component, Placement: render.Placement{Cluster: step.Target.Cluster, Namespace: step.Target.Namespace}}}, true, nil
	case !step.RunsTemplate() || isHarmless(snapshot.WorkflowStepDefinitions[step.Type]):
		return nil, true, nil
	case setsProperties(step):
		return nil, false, nil
	case name == workflow.TypeDeploy:
		deploy, err := policy.DeployOf(step.Properties)
		if err == nil {
			placed, err = deploy.Place(snapshot, fleet)
		}
		return placed, true, err
	case name == typeDeployToEnvironment && step.Properties != nil:
		var properties struct{ Policy, Env string }
		if err := json.Unmarshal(step.Properties.Raw, &properties); err != nil {
			return nil, true, fmt.Errorf("properties: %w", err)
		}
		components, placement, err := policy.Environment(snapshot, properties.Policy, properties.Env)
		for _, component := range components {
			placed = append(placed, render.Instance{Component: component, Placement: placement})
		}
		return placed, true, err
	}
	return nil, false, nil
}

func isDependedOn(plan *workflow.Plan, name string) bool {
	return slices.ContainsFunc(plan.Steps, func(step workflow.Step) bool { return slices.Contains(step.DependsOn, name) })
}

// setsProperties is false for inputs without a key, which only a condition reads.
func setsProperties(step *workflow.Step) bool {
	for _, input := range step.Inputs {
		if input.ParameterKey != "" {
			return true
		}
	}
	return false
}

// Delivers reports whether a step is known to deliver a component.
func (c Course) Delivers(component string) bool {
	return slices.ContainsFunc(c.Units, func(unit Unit) bool { return unit.Component.Name == component })
}

// Clusters names the cluster of each unit.
func (c Course) Clusters() (names []string) {
	for _, unit := range c.Units {
		names = append(names, unit.Placement.Cluster)
	}
	return names
}

// Subject names the unit as `component "web", namespace eu`. It leaves out what is as usual.
func (u Unit) Subject() string {
	subject := fmt.Sprintf("component %q", u.Component.Name)
	if cluster := u.Placement.Cluster; cluster != "" && cluster != oam.LocalCluster {
		subject += ", cluster " + cluster
	}
	if u.Placement.Namespace != "" {
		subject += ", namespace " + u.Placement.Namespace
	}
	if u.Placement.ReplicaKey != "" {
		subject += ", replica " + u.Placement.ReplicaKey
	}
	return subject
}
