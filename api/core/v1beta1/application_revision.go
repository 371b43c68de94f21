package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1alpha1"
)

// ApplicationRevision is a snapshot of an Application and of everything that it takes to render it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories={oam},shortName=apprev
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="PUBLISH_VERSION",type=string,JSONPath=`.metadata.annotations['app\.oam\.dev\/publishVersion']`
// +kubebuilder:printcolumn:name="SUCCEEDED",type=string,JSONPath=".status.succeeded"
type ApplicationRevision struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ApplicationRevisionSpec   `json:"spec,omitempty"`
	Status ApplicationRevisionStatus `json:"status,omitempty,omitzero"`
}

// ApplicationRevisionList is a list of ApplicationRevisions.
// +kubebuilder:object:root=true
type ApplicationRevisionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ApplicationRevision `json:"items"`
}

// ApplicationRevisionSpec holds a snapshot, either in its own fields or compressed.
type ApplicationRevisionSpec struct {
	Snapshot `json:",inline"`

	// Compression, when set, holds the snapshot; the other fields are then a stub.
	Compression Compression `json:"compression,omitempty,omitzero"`
}

// Snapshot is the content of a revision.
type Snapshot struct {
	Application Application `json:"application"`
	Definitions `json:",inline"`

	PolicyVersions map[string]PolicyVersion `json:"policyVersions,omitempty"`
	// Policies holds the Policy objects in use, keyed by namespace/name.
	Policies map[string]v1alpha1.Policy `json:"policies,omitempty"`
	Workflow *v1alpha1.Workflow         `json:"workflow,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:items:XEmbeddedResource
	ReferredObjects []ReferredObject `json:"referredObjects,omitempty"`
	// SourceDefinitions is stored for the revisions of KubeVela.
	// +kubebuilder:pruning:PreserveUnknownFields
	SourceDefinitions *runtime.RawExtension `json:"sourceDefinitions,omitempty"`
}

// Definitions holds the definitions that an Application uses, keyed by name.
type Definitions struct {
	ComponentDefinitions    map[string]*ComponentDefinition    `json:"componentDefinitions,omitempty"`
	WorkloadDefinitions     map[string]*WorkloadDefinition     `json:"workloadDefinitions,omitempty"`
	TraitDefinitions        map[string]*TraitDefinition        `json:"traitDefinitions,omitempty"`
	PolicyDefinitions       map[string]*PolicyDefinition       `json:"policyDefinitions,omitempty"`
	WorkflowStepDefinitions map[string]*WorkflowStepDefinition `json:"workflowStepDefinitions,omitempty"`
}

// PolicyVersion says which revision of an Application-scoped policy was used.
type PolicyVersion struct {
	DefinitionRevisionName string `json:"definitionRevisionName,omitempty"`
	Revision               int64  `json:"revision,omitempty"`
	RevisionHash           string `json:"revisionHash,omitempty"`
}

// ReferredObject is a copy of an object that a ref-objects component names.
// +kubebuilder:pruning:PreserveUnknownFields
type ReferredObject struct {
	runtime.RawExtension `json:",inline"`
}

// ApplicationRevisionStatus records how the revision's run ended.
type ApplicationRevisionStatus struct {
	Succeeded       bool              `json:"succeeded"`
	Workflow        *WorkflowStatus   `json:"workflow,omitempty"`
	WorkflowContext map[string]string `json:"workflowContext,omitempty"`
}

// Codec names a compression format. Empty means none.
type Codec string

// The compression formats.
const (
	CodecNone Codec = ""
	CodecGzip Codec = "gzip"
	CodecZstd Codec = "zstd"
)

// Compression is JSON, compressed and then written in standard base64.
type Compression struct {
	Type Codec  `json:"type,omitempty"`
	Data string `json:"data,omitempty"`
}
