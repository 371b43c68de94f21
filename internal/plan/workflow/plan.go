// Package workflow is the state machine of a run. Its whole state is the stored WorkflowStatus; the caller does the
// work of the steps and passes in the time.
package workflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
)

// The types of step that need no definition, and deploy, which the controller also knows.
const (
	TypeApplyComponent        = "apply-component"
	TypeBuiltInApplyComponent = "builtin-apply-component"
	TypeSuspend               = "suspend"
	TypeGroup                 = "step-group"
	TypeDeploy                = "deploy"
	TypeDeployComponents      = "deploy-components"
)

// Step is a step or sub-step of a plan.
type Step struct {
	// SubStep has a name. For a step that applies a component, it includes the component's inputs and outputs.
	v1alpha1.SubStep
	// Group names the enclosing group, if there is one.
	Group string
	// Applies is set for a step that applies a component.
	Applies *PlacedComponent

	timeout time.Duration
	// parent, previous and the rest are positions in the plan. previous is set only in the mode StepByStep.
	parent, previous      int
	members, dependencies []int
}

// PlacedComponent is what an apply-component step delivers, and where.
type PlacedComponent struct {
	Component          v1beta1.Component
	Cluster, Namespace string
}

// IsGroup reports whether the step only holds others.
func (s *Step) IsGroup() bool { return s.Type == TypeGroup }

const none = -1

// Plan is the steps of a run and their order.
type Plan struct {
	// pausedSince is set by Pausing.
	pausedSince func(time.Time) time.Duration
	// Steps has each group before its members.
	Steps []Step
	// IsDefault is true when the plan applies each component of the spec once, unconditionally.
	IsDefault bool
	// SuspendOnFailure makes a failure suspend the run, where it would end it. Conditions are then ignored.
	SuspendOnFailure bool

	modes v1alpha1.WorkflowModes
	graph graph
}

// Build returns the plan of a revision. It fails if the steps could never all run; the plan that it then returns has no steps.
func Build(snapshot *v1beta1.Snapshot) (*Plan, error) {
	spec := &snapshot.Application.Spec
	plan := &Plan{modes: modesOf(snapshot)}
	listed, err := listedSteps(snapshot)
	if err == nil && len(listed) == 0 {
		listed, plan.IsDefault, err = generate(spec)
	}
	if err == nil {
		err = plan.add(listed, spec)
	}
	if err == nil {
		plan.graph, err = connect(plan.Steps, plan.IsDefault)
	}
	if err != nil {
		return plan.Emptied(), err
	}
	return plan, nil
}

// Emptied returns the plan without its steps, for a run that is to be aborted.
func (p *Plan) Emptied() *Plan { return &Plan{modes: p.modes} }

func listedSteps(snapshot *v1beta1.Snapshot) ([]v1alpha1.Step, error) {
	switch own := snapshot.Application.Spec.Workflow; {
	case own == nil:
		return nil, nil
	case own.Ref == "":
		return own.Steps, nil
	case len(own.Steps) > 0:
		return nil, errors.New("the workflow has both steps and a ref; give only one")
	case snapshot.Workflow == nil:
		return nil, fmt.Errorf("the revision does not hold Workflow %q", own.Ref)
	default:
		return snapshot.Workflow.Steps, nil
	}
}

func modesOf(snapshot *v1beta1.Snapshot) v1alpha1.WorkflowModes {
	own := snapshot.Application.Spec.Workflow
	if own == nil {
		return v1alpha1.WorkflowModes{Steps: v1alpha1.ModeDAG, SubSteps: v1alpha1.ModeDAG}
	}
	given := own.Mode
	if given == nil && snapshot.Workflow != nil {
		given = snapshot.Workflow.Mode
	}
	if given == nil {
		given = &v1alpha1.WorkflowModes{}
	}
	return v1alpha1.WorkflowModes{Steps: cmp.Or(given.Steps, v1alpha1.ModeStepByStep), SubSteps: cmp.Or(given.SubSteps, v1alpha1.ModeDAG)}
}

func (p *Plan) add(listed []v1alpha1.Step, spec *v1beta1.ApplicationSpec) error {
	components := make(map[string]v1beta1.Component, len(spec.Components))
	for _, component := range spec.Components {
		if _, repeated := components[component.Name]; repeated {
			return fmt.Errorf("two components are named %q", component.Name)
		}
		components[component.Name] = component
	}
	previous := none
	for i, step := range listed {
		step.Name = cmp.Or(step.Name, fmt.Sprintf("step-%d", i))
		at := p.append(Step{SubStep: step.SubStep, parent: none}, p.modes.Steps, &previous)
		previousMember := none
		for j, member := range step.SubSteps {
			if step.Type != TypeGroup || member.Type == TypeGroup {
				return fmt.Errorf("step %q: only a top-level %s can have sub-steps", step.Name, TypeGroup)
			}
			member.Name = cmp.Or(member.Name, fmt.Sprintf("step-%d-%d", i, j))
			index := p.append(Step{SubStep: member, Group: step.Name, parent: at}, cmp.Or(step.Mode, p.modes.SubSteps), &previousMember)
			p.Steps[at].members = append(p.Steps[at].members, index)
		}
	}
	for i := range p.Steps {
		if err := p.Steps[i].complete(components); err != nil {
			return fmt.Errorf("step %q: %w", p.Steps[i].Name, err)
		}
	}
	return nil
}

func (p *Plan) append(step Step, mode v1alpha1.Mode, previous *int) int {
	step.previous = none
	if mode != v1alpha1.ModeDAG {
		step.previous = *previous
	}
	*previous = len(p.Steps)
	p.Steps = append(p.Steps, step)
	return *previous
}

// complete parses the step's timeout, and finds the component that it applies.
func (s *Step) complete(components map[string]v1beta1.Component) (err error) {
	if s.Timeout != "" {
		s.timeout, err = time.ParseDuration(s.Timeout)
		if err != nil {
			return fmt.Errorf("timeout %q is not a duration such as 30s or 5m", s.Timeout)
		}
	}
	if s.Type != TypeApplyComponent && s.Type != TypeBuiltInApplyComponent {
		return nil
	}
	var properties struct {
		Component string             `json:"component"`
		Value     *v1beta1.Component `json:"value"`
		Cluster   string             `json:"cluster"`
		Namespace string             `json:"namespace"`
	}
	if err := decodeProperties(s.Properties, &properties); err != nil {
		return err
	}
	component, known := components[properties.Component]
	if s.Type == TypeBuiltInApplyComponent && properties.Value != nil {
		component, known = *properties.Value, true
	}
	if !known {
		return fmt.Errorf("%q is not a component of this Application", properties.Component)
	}
	s.Applies = &PlacedComponent{Component: component, Cluster: properties.Cluster, Namespace: properties.Namespace}
	s.Inputs = append(s.Inputs[:len(s.Inputs):len(s.Inputs)], component.Inputs...)
	s.Outputs = append(s.Outputs[:len(s.Outputs):len(s.Outputs)], component.Outputs...)
	return nil
}

func decodeProperties[T any](raw *runtime.RawExtension, into *T) error {
	if raw == nil || len(raw.Raw) == 0 {
		return nil
	}
	if err := json.Unmarshal(raw.Raw, into); err != nil {
		return fmt.Errorf("properties: %w", err)
	}
	return nil
}

// SuspendingOnFailure returns the plan with SuspendOnFailure set.
func (p *Plan) SuspendingOnFailure(on bool) *Plan {
	with := *p
	with.SuspendOnFailure = on
	return &with
}
