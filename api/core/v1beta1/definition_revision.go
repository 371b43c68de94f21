package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// DefinitionRevision is a fixed copy of a definition, which Applications can pin as name@v1.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories={oam},shortName=defrev
// +kubebuilder:printcolumn:name="REVISION",type=integer,JSONPath=".spec.revision"
// +kubebuilder:printcolumn:name="HASH",type=string,JSONPath=".spec.revisionHash"
// +kubebuilder:printcolumn:name="TYPE",type=string,JSONPath=".spec.definitionType"
type DefinitionRevision struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DefinitionRevisionSpec `json:"spec,omitempty"`
}

// DefinitionRevisionList is a list of DefinitionRevisions.
// +kubebuilder:object:root=true
type DefinitionRevisionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DefinitionRevision `json:"items"`
}

// DefinitionType says which kind of definition a revision holds.
// +kubebuilder:validation:Enum=Component;Trait;Policy;WorkflowStep;Source
type DefinitionType string

// The kinds of definition that have revisions.
const (
	DefinitionComponent    DefinitionType = "Component"
	DefinitionTrait        DefinitionType = "Trait"
	DefinitionPolicy       DefinitionType = "Policy"
	DefinitionWorkflowStep DefinitionType = "WorkflowStep"
)

// DefinitionRevisionSpec holds one definition, in the field that its type names.
type DefinitionRevisionSpec struct {
	Revision               int64                   `json:"revision"`
	RevisionHash           string                  `json:"revisionHash"`
	DefinitionType         DefinitionType          `json:"definitionType"`
	ComponentDefinition    *ComponentDefinition    `json:"componentDefinition,omitempty"`
	TraitDefinition        *TraitDefinition        `json:"traitDefinition,omitempty"`
	PolicyDefinition       *PolicyDefinition       `json:"policyDefinition,omitempty"`
	WorkflowStepDefinition *WorkflowStepDefinition `json:"workflowStepDefinition,omitempty"`
	// SourceDefinition is stored for the revisions of KubeVela.
	// +kubebuilder:pruning:PreserveUnknownFields
	SourceDefinition *runtime.RawExtension `json:"sourceDefinition,omitempty"`
}
