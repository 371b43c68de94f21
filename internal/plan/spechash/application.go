package spechash

import (
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
)

// The hashed shapes of an Application.
//
//nolint:revive // They are exported only because the format spells their names so.
type (
	ApplicationSpec struct {
		Components []ApplicationComponent
		Policies   []AppPolicy
		Workflow   *Workflow
	}
	ApplicationComponent struct {
		Name, Type, ExternalRevision string

		Properties *runtime.RawExtension
		DependsOn  []string
		Inputs     []InputItem
		Outputs    []OutputItem
		Traits     []ApplicationTrait
		Scopes     map[string]string
		ReplicaKey string
	}
	Workflow struct {
		Ref   string
		Mode  *WorkflowExecuteMode
		Steps []WorkflowStep
	}
	WorkflowStep struct {
		WorkflowStepBase WorkflowStepBase
		Mode             v1alpha1.Mode
		SubSteps         []WorkflowStepBase
	}
	WorkflowStepBase struct {
		Name, Type  string
		Meta        *WorkflowStepMeta
		If, Timeout string
		DependsOn   []string
		Inputs      []InputItem
		Outputs     []OutputItem
		Properties  *runtime.RawExtension
	}
	ApplicationTrait    v1beta1.Trait
	AppPolicy           v1beta1.ApplicationPolicy
	InputItem           v1alpha1.Input
	OutputItem          v1alpha1.Output
	WorkflowExecuteMode v1alpha1.WorkflowModes
	WorkflowStepMeta    v1alpha1.StepMeta
)

func specOf(spec *v1beta1.ApplicationSpec) ApplicationSpec {
	hashed := ApplicationSpec{
		Components: each(spec.Components, componentOf),
		Policies:   each(spec.Policies, func(p v1beta1.ApplicationPolicy) AppPolicy { return AppPolicy(p) }),
	}
	if w := spec.Workflow; w != nil {
		hashed.Workflow = &Workflow{w.Ref, (*WorkflowExecuteMode)(w.Mode), each(w.Steps, stepOf)}
	}
	return hashed
}

func componentOf(c v1beta1.Component) ApplicationComponent {
	return ApplicationComponent{
		Name: c.Name, Type: c.Type, ExternalRevision: c.ExternalRevision, Properties: c.Properties, Scopes: c.Scopes,
		DependsOn: c.DependsOn, Inputs: each(c.Inputs, inputOf), Outputs: each(c.Outputs, outputOf),
		Traits: each(c.Traits, func(t v1beta1.Trait) ApplicationTrait { return ApplicationTrait(t) }),
	}
}

func stepOf(step v1alpha1.Step) WorkflowStep {
	return WorkflowStep{subStepOf(step.SubStep), step.Mode, each(step.SubSteps, subStepOf)}
}

func subStepOf(s v1alpha1.SubStep) WorkflowStepBase {
	return WorkflowStepBase{
		Name: s.Name, Type: s.Type, Meta: (*WorkflowStepMeta)(s.Meta), If: s.If, Timeout: s.Timeout, Properties: s.Properties,
		DependsOn: s.DependsOn, Inputs: each(s.Inputs, inputOf), Outputs: each(s.Outputs, outputOf),
	}
}

func inputOf(input v1alpha1.Input) InputItem     { return InputItem(input) }
func outputOf(output v1alpha1.Output) OutputItem { return OutputItem(output) }
