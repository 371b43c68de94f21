package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PolicyDefinition gives a type of policy its parameters and, unless it is built in, its effect.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories={oam},shortName=def-policy
type PolicyDefinition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PolicyDefinitionSpec `json:"spec,omitempty"`
	Status DefinitionStatus     `json:"status,omitempty,omitzero"`
}

// PolicyDefinitionList is a list of PolicyDefinitions.
// +kubebuilder:object:root=true
type PolicyDefinitionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PolicyDefinition `json:"items"`
}

// PolicyDefinitionSpec describes a type of policy.
type PolicyDefinitionSpec struct {
	// Version, such as 1.2.0, names the revision of this definition.
	Version       string              `json:"version,omitempty"`
	DefinitionRef DefinitionReference `json:"definitionRef,omitempty,omitzero"`
	Schematic     *Schematic          `json:"schematic,omitempty"`
	// ManageHealthCheck turns off health checks after the workflow.
	ManageHealthCheck bool `json:"manageHealthCheck,omitempty"`
	// Scope is empty for a template that makes objects, and Application for one that rewrites the Application.
	Scope string `json:"scope,omitempty"`
	// Global attaches the policy without an Application asking for it.
	Global bool `json:"global,omitempty"`
	// Priority orders Application-scoped policies, lowest first.
	Priority int32 `json:"priority,omitempty"`

	CommonSpec `json:",inline"`
}
