package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// WorkloadDefinition registers a kind of workload. It also serves as a component type where no ComponentDefinition has the name.
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:resource:categories={oam},shortName=workload
// +kubebuilder:printcolumn:name="DEFINITION-NAME",type=string,JSONPath=".spec.definitionRef.name"
// +kubebuilder:printcolumn:name="DESCRIPTION",type=string,JSONPath=`.metadata.annotations.definition\.oam\.dev/description`
type WorkloadDefinition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WorkloadDefinitionSpec   `json:"spec,omitempty"`
	Status WorkloadDefinitionStatus `json:"status,omitempty,omitzero"`
}

// WorkloadDefinitionList is a list of WorkloadDefinitions.
// +kubebuilder:object:root=true
type WorkloadDefinitionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []WorkloadDefinition `json:"items"`
}

// WorkloadDefinitionSpec describes a kind of workload.
type WorkloadDefinitionSpec struct {
	DefinitionRef      DefinitionReference `json:"definitionRef"`
	ChildResourceKinds []ChildResourceKind `json:"childResourceKinds,omitempty"`
	RevisionLabel      string              `json:"revisionLabel,omitempty"`
	PodSpecPath        string              `json:"podSpecPath,omitempty"`
	Status             *StatusSnippets     `json:"status,omitempty"`
	Schematic          *WorkloadSchematic  `json:"schematic,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Extension *runtime.RawExtension `json:"extension,omitempty"`
}

// WorkloadDefinitionStatus is the state of a WorkloadDefinition.
type WorkloadDefinitionStatus struct {
	Conditions Conditions `json:"conditions,omitempty"`
}

// WorkloadSchematic adds two retired forms, which are stored but never rendered.
type WorkloadSchematic struct {
	Schematic `json:",inline"`

	Helm *HelmSchematic `json:"helm,omitempty"`
	Kube *KubeSchematic `json:"kube,omitempty"`
}

// HelmSchematic is a retired form that named a Helm release.
type HelmSchematic struct {
	// +kubebuilder:pruning:PreserveUnknownFields
	Release runtime.RawExtension `json:"release"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Repository runtime.RawExtension `json:"repository"`
}

// KubeSchematic is a retired form that filled parameters into a manifest.
type KubeSchematic struct {
	// +kubebuilder:pruning:PreserveUnknownFields
	Template   runtime.RawExtension `json:"template"`
	Parameters []KubeParameter      `json:"parameters,omitempty"`
}

// KubeParameter is one parameter of a KubeSchematic.
type KubeParameter struct {
	Name string `json:"name"`
	// +kubebuilder:validation:Enum=string;number;boolean
	Type       string   `json:"type"`
	FieldPaths []string `json:"fieldPaths"`
	// +kubebuilder:default=false
	Required    *bool  `json:"required,omitempty"`
	Description string `json:"description,omitempty"`
}
