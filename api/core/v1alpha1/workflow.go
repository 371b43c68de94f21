package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/unknown"
)

// Workflow is a list of steps kept outside an Application, for spec.workflow.ref to name.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories={oam}
type Workflow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Mode  *WorkflowModes `json:"mode,omitempty"`
	Steps []Step         `json:"steps,omitempty"`

	Unknown unknown.Fields `json:"-"`
}

// WorkflowList is a list of Workflows.
// +kubebuilder:object:root=true
type WorkflowList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Workflow `json:"items"`
}

// Mode says whether a step waits for those listed before it.
type Mode string

// The modes of a workflow or a step group.
const (
	ModeDAG        Mode = "DAG"
	ModeStepByStep Mode = "StepByStep"
)

// WorkflowModes holds the mode of each level of a workflow.
type WorkflowModes struct {
	Steps    Mode `json:"steps,omitempty"`
	SubSteps Mode `json:"subSteps,omitempty"`
}

// Step is a top-level step, which may be a group.
type Step struct {
	SubStep `json:",inline"`

	// Mode orders the sub-steps of a group.
	// +nullable
	Mode     Mode      `json:"mode,omitempty"`
	SubSteps []SubStep `json:"subSteps,omitempty"`
	// ForEach is not supported. It is stored so that it can be refused.
	// +kubebuilder:pruning:PreserveUnknownFields
	ForEach *runtime.RawExtension `json:"forEach,omitempty"`
}

// SubStep holds what steps have at either level.
type SubStep struct {
	Name string `json:"name,omitempty"`
	// Type names a WorkflowStepDefinition or a built-in step.
	Type string    `json:"type"`
	Meta *StepMeta `json:"meta,omitempty"`
	// If is a CUE expression, or "always", that decides whether the step runs.
	If string `json:"if,omitempty"`
	// Timeout is a duration such as 5m, counted from when the step is reached.
	Timeout string `json:"timeout,omitempty"`
	// DependsOn names the steps that must end first.
	DependsOn []string `json:"dependsOn,omitempty"`
	Inputs    []Input  `json:"inputs,omitempty"`
	Outputs   []Output `json:"outputs,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Properties *runtime.RawExtension `json:"properties,omitempty"`
}

// StepMeta is for display only.
type StepMeta struct {
	Alias string `json:"alias,omitempty"`
}

// Input puts a workflow variable into a parameter.
type Input struct {
	ParameterKey string `json:"parameterKey,omitempty"`
	From         string `json:"from"`
}

// Output saves the value of a CUE expression as a workflow variable.
type Output struct {
	ValueFrom string `json:"valueFrom"`
	Name      string `json:"name"`
}
