package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WorkflowStepDefinition gives a type of step its parameters and the calls that it makes.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories={oam},shortName=workflowstep
type WorkflowStepDefinition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WorkflowStepDefinitionSpec `json:"spec,omitempty"`
	Status DefinitionStatus           `json:"status,omitempty,omitzero"`
}

// WorkflowStepDefinitionList is a list of WorkflowStepDefinitions.
// +kubebuilder:object:root=true
type WorkflowStepDefinitionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []WorkflowStepDefinition `json:"items"`
}

// WorkflowStepDefinitionSpec describes a type of step.
type WorkflowStepDefinitionSpec struct {
	// Version, such as 1.2.0, names the revision of this definition.
	Version       string              `json:"version,omitempty"`
	DefinitionRef DefinitionReference `json:"definitionRef,omitempty,omitzero"`
	Schematic     *Schematic          `json:"schematic,omitempty"`

	CommonSpec `json:",inline"`
}
