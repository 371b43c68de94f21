package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// TraitDefinition patches a component's objects or adds more.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories={oam},shortName=trait
// +kubebuilder:printcolumn:name="APPLIES-TO",type=string,JSONPath=".spec.appliesToWorkloads"
// +kubebuilder:printcolumn:name="DESCRIPTION",type=string,JSONPath=`.metadata.annotations.definition\.oam\.dev/description`
type TraitDefinition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   TraitDefinitionSpec `json:"spec,omitempty"`
	Status DefinitionStatus    `json:"status,omitempty,omitzero"`
}

// TraitDefinitionList is a list of TraitDefinitions.
// +kubebuilder:object:root=true
type TraitDefinitionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []TraitDefinition `json:"items"`
}

// Stage says when a trait's objects are applied, relative to the workload.
type Stage string

// The stages, in order.
const (
	StagePreDispatch     Stage = "PreDispatch"
	StageDefaultDispatch Stage = "DefaultDispatch"
	StagePostDispatch    Stage = "PostDispatch"
)

// TraitDefinitionSpec describes a type of trait.
type TraitDefinitionSpec struct {
	// Version, such as 1.2.0, names the revision of this definition.
	Version         string              `json:"version,omitempty"`
	DefinitionRef   DefinitionReference `json:"definitionRef,omitempty,omitzero"`
	RevisionEnabled bool                `json:"revisionEnabled,omitempty"`
	// WorkloadRefPath is a field in each of the trait's objects that is set to point at the workload.
	WorkloadRefPath string `json:"workloadRefPath,omitempty"`
	PodDisruptive   bool   `json:"podDisruptive,omitempty"`
	// AppliesToWorkloads is advice for clients and is not enforced.
	AppliesToWorkloads []string `json:"appliesToWorkloads,omitempty"`
	// ConflictsWith says which traits admission refuses on the same component: a name, *, *.<group> or labelSelector:<selector>.
	ConflictsWith []string        `json:"conflictsWith,omitempty"`
	Schematic     *Schematic      `json:"schematic,omitempty"`
	Status        *StatusSnippets `json:"status,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Extension *runtime.RawExtension `json:"extension,omitempty"`
	// ManageWorkload leaves it to the trait to create the workload.
	ManageWorkload bool `json:"manageWorkload,omitempty"`
	// ControlPlaneOnly keeps the trait's objects on the control plane, wherever the component goes.
	ControlPlaneOnly bool  `json:"controlPlaneOnly,omitempty"`
	Stage            Stage `json:"stage,omitempty"`

	CommonSpec  `json:",inline"`
	Inheritance `json:",inline"`
}
