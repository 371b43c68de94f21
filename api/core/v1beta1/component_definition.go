package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ComponentDefinition turns a component's properties into a workload and its companions.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories={oam},shortName=comp
// +kubebuilder:printcolumn:name="WORKLOAD-KIND",type=string,JSONPath=".spec.workload.definition.kind"
// +kubebuilder:printcolumn:name="DESCRIPTION",type=string,JSONPath=`.metadata.annotations.definition\.oam\.dev/description`
type ComponentDefinition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ComponentDefinitionSpec `json:"spec,omitempty"`
	Status DefinitionStatus        `json:"status,omitempty,omitzero"`
}

// ComponentDefinitionList is a list of ComponentDefinitions.
// +kubebuilder:object:root=true
type ComponentDefinitionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ComponentDefinition `json:"items"`
}

// ComponentDefinitionSpec describes a type of component.
type ComponentDefinitionSpec struct {
	// Version, such as 1.2.0, names the revision of this definition.
	Version            string              `json:"version,omitempty"`
	Workload           WorkloadDescriptor  `json:"workload"`
	ChildResourceKinds []ChildResourceKind `json:"childResourceKinds,omitempty"`
	RevisionLabel      string              `json:"revisionLabel,omitempty"`
	PodSpecPath        string              `json:"podSpecPath,omitempty"`
	Status             *StatusSnippets     `json:"status,omitempty"`
	Schematic          *Schematic          `json:"schematic,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Extension *runtime.RawExtension `json:"extension,omitempty"`

	CommonSpec  `json:",inline"`
	Inheritance `json:",inline"`
}

// WorkloadDescriptor tells clients what kind of workload a component makes. It does not constrain the template.
type WorkloadDescriptor struct {
	// Type names a WorkloadDefinition, or is autodetects.core.oam.dev.
	Type       string       `json:"type,omitempty"`
	Definition WorkloadKind `json:"definition,omitempty,omitzero"`
}

// WorkloadKind is the API version and kind of a workload.
type WorkloadKind struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// ChildResourceKind is a kind of object that a workload creates.
type ChildResourceKind struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Selector   map[string]string `json:"selector,omitempty"`
}
