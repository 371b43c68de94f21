// Package workflow is the state machine of a run. Its whole state is the stored WorkflowStatus; the caller does the
// work of the steps and passes in the time.
package workflow

import (
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
)

// TypeApplyComponent is the step that delivers one component and waits until it is healthy.
const TypeApplyComponent = "apply-component"

// Step is one step of a plan.
type Step struct {
	Name      string
	Type      string
	Component v1beta1.Component

	// after holds the indexes of the steps that must succeed first; before is the reverse.
	after, before []int
}

// Plan is the steps of a run and their order.
type Plan struct {
	Steps []Step
	modes v1alpha1.WorkflowModes
}

// Default returns the plan of an Application that lists no steps: one for each component.
// It fails if the steps could never all run. The plan that it then returns has no steps.
func Default(spec *v1beta1.ApplicationSpec) (*Plan, error) {
	plan := &Plan{modes: modesOf(spec.Workflow)}
	indexes := make(map[string]int, len(spec.Components))
	for i, component := range spec.Components {
		if _, repeated := indexes[component.Name]; repeated {
			return plan, fmt.Errorf("two components are named %q", component.Name)
		}
		indexes[component.Name] = i
	}
	steps := make([]Step, len(spec.Components))
	for i, component := range spec.Components {
		steps[i].Name, steps[i].Type, steps[i].Component = component.Name, TypeApplyComponent, component
		for _, name := range component.DependsOn {
			j, known := indexes[name]
			if !known {
				return plan, fmt.Errorf("component %q depends on %q, which is not a component of this Application", component.Name, name)
			}
			link(steps, j, i)
		}
		if i > 0 && plan.modes.Steps == v1alpha1.ModeStepByStep {
			link(steps, i-1, i)
		}
	}
	if cycle := findCycle(steps); cycle != nil {
		return plan, fmt.Errorf("components wait for each other in a cycle: %s", strings.Join(cycle, " -> "))
	}
	plan.Steps = steps
	return plan, nil
}

func modesOf(workflow *v1beta1.ApplicationWorkflow) v1alpha1.WorkflowModes {
	modes := v1alpha1.WorkflowModes{Steps: v1alpha1.ModeDAG, SubSteps: v1alpha1.ModeDAG}
	if workflow == nil {
		return modes
	}
	if workflow.Mode == nil || workflow.Mode.Steps != v1alpha1.ModeDAG {
		modes.Steps = v1alpha1.ModeStepByStep
	}
	if workflow.Mode != nil && workflow.Mode.SubSteps != "" {
		modes.SubSteps = workflow.Mode.SubSteps
	}
	return modes
}

func link(steps []Step, first, then int) {
	steps[then].after = append(steps[then].after, first)
	steps[first].before = append(steps[first].before, then)
}

// findCycle returns the names along a cycle, with the first repeated at the end, or nil.
func findCycle(steps []Step) []string {
	const onPath, cleared = 1, 2
	state := make([]int, len(steps))
	var path []string
	var visit func(i int) []string
	visit = func(i int) []string {
		switch state[i] {
		case cleared:
			return nil
		case onPath:
			return append(path[slices.Index(path, steps[i].Name):], steps[i].Name)
		}
		state[i], path = onPath, append(path, steps[i].Name)
		for _, j := range steps[i].after {
			if cycle := visit(j); cycle != nil {
				return cycle
			}
		}
		state[i], path = cleared, path[:len(path)-1]
		return nil
	}
	for i := range steps {
		if cycle := visit(i); cycle != nil {
			return cycle
		}
	}
	return nil
}
