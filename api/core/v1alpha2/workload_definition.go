package v1alpha2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// WorkloadDefinition registers a kind of workload. New clients use v1beta1.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories={oam},shortName=workload
// +kubebuilder:printcolumn:name="DEFINITION-NAME",type=string,JSONPath=".spec.definitionRef.name"
type WorkloadDefinition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WorkloadDefinitionSpec           `json:"spec,omitempty"`
	Status v1beta1.WorkloadDefinitionStatus `json:"status,omitempty,omitzero"`
}

// WorkloadDefinitionList is a list of WorkloadDefinitions.
// +kubebuilder:object:root=true
type WorkloadDefinitionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []WorkloadDefinition `json:"items"`
}

// WorkloadDefinitionSpec has the same fields in both versions, so no conversion is needed.
type WorkloadDefinitionSpec struct {
	v1beta1.WorkloadDefinitionSpec `json:",inline"`
}
