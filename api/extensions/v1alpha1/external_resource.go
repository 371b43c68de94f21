package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ConditionReady is the one condition of an ExternalResource.
const ConditionReady = "Ready"

// The reasons of ConditionReady. A provider may give others, such as ARM's error codes.
const (
	ReasonSucceeded         = "Succeeded"
	ReasonReconciling       = "Reconciling"
	ReasonDeleting          = "Deleting"
	ReasonFailed            = "Failed"
	ReasonWaitingForOwner   = "WaitingForOwner"
	ReasonSecretNotFound    = "SecretNotFound"
	ReasonSecretConflict    = "SecretConflict"
	ReasonReferenceNotFound = "ReferenceNotFound"
	ReasonNotAllowed        = "NotAllowed"
	ReasonAlreadyExists     = "AlreadyExists"
	ReasonInvalidPolicy     = "InvalidPolicy"
	ReasonInvalidParameters = "InvalidParameters"
	ReasonInvalidProvider   = "InvalidProvider"
	ReasonOperationLost     = "OperationLost"
	ReasonImmutable         = "ImmutableFieldChanged"
)

// ExternalResource is one thing outside Kubernetes that is created, kept as described, and deleted with this object.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=mizzen
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=".spec.providerRef"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Severity",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].severity"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="ID",type=string,JSONPath=".status.id",priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type ExternalResource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ExternalResourceSpec   `json:"spec"`
	Status ExternalResourceStatus `json:"status,omitzero"`
}

// IsReady reports whether the current generation is ready.
func (r *ExternalResource) IsReady() bool {
	ready := r.Status.Conditions.Get(ConditionReady)
	return ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == r.Generation
}

// ExternalResourceList is a list of ExternalResources.
//
// +kubebuilder:object:root=true
type ExternalResourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ExternalResource `json:"items"`
}

// ExternalResourceSpec describes the outside resource.
//
// +kubebuilder:validation:XValidation:rule="has(self.ownerRef) == has(oldSelf.ownerRef) && (!has(self.ownerRef) || self.ownerRef == oldSelf.ownerRef)",message="ownerRef cannot be changed"
type ExternalResourceSpec struct {
	// The name of an ExternalProvider.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="providerRef cannot be changed"
	ProviderRef string `json:"providerRef"`
	// The parent: an ExternalResource in this namespace, which is created before this one and deleted after it.
	OwnerRef *LocalReference `json:"ownerRef,omitempty"`
	// What the provider is to make. Each type of provider has its own.
	// +kubebuilder:pruning:PreserveUnknownFields
	Parameters runtime.RawExtension `json:"parameters"`
	// Take over a resource that exists already. It is then deleted with this object, like any other.
	Adopt bool `json:"adopt,omitempty"`
	// Values that are placed in the body when it is sent, and never stored.
	// +kubebuilder:validation:MaxItems=32
	SecretInputs []SecretInput `json:"secretInputs,omitempty"`
	Outputs      *Outputs      `json:"outputs,omitempty"`
}

// LocalReference names an object in the same namespace.
type LocalReference struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

// SecretInput is one value from a Secret.
type SecretInput struct {
	// A JSON pointer into the body.
	// +kubebuilder:validation:Pattern=`^/`
	Pointer      string       `json:"pointer"`
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// SecretKeyRef names a key of a Secret in the same namespace.
type SecretKeyRef struct {
	LocalReference `json:",inline"`
	Key            string `json:"key"`
}

// Outputs are values of the resource that are kept in a Secret.
type Outputs struct {
	// A Secret in this namespace that nothing else writes.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	SecretName string `json:"secretName"`
	// +listType=map
	// +listMapKey=key
	// +kubebuilder:validation:MaxItems=64
	Values []Output `json:"values"`
}

// Output is one key of the Secret.
type Output struct {
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key"`
	// An action whose answer has the value, such as listKeys. Absent means the resource itself.
	Action string `json:"action,omitempty"`
	// A JSON pointer to the value.
	// +kubebuilder:validation:Pattern=`^/`
	Pointer string `json:"pointer"`
}

// ExternalResourceStatus is also the controller's only record of the resource.
type ExternalResourceStatus struct {
	// The resource's ID in the outside system.
	ID string `json:"id,omitempty"`
	// What this object has created, is about to create, or has adopted. Without it nothing outside is written or deleted.
	Claim string `json:"claim,omitempty"`
	// An operation that is under way.
	Operation *Operation `json:"operation,omitempty"`
	// A hash of the last request that was carried out.
	AppliedHash string `json:"appliedHash,omitempty"`
	// A hash of the fields that the last request set, as they were read afterwards.
	ObservedHash string `json:"observedHash,omitempty"`
	// The Secret to which outputs have been written.
	OutputSecret string `json:"outputSecret,omitempty"`
	// Further information on the resource, which depends on the provider.
	Details    map[string]string `json:"details,omitempty"`
	Conditions Conditions        `json:"conditions,omitempty"`
}

// OperationKind says what an operation does.
//
// +kubebuilder:validation:Enum=Apply;Delete
type OperationKind string

// The kinds of operation.
const (
	OperationApply  OperationKind = "Apply"
	OperationDelete OperationKind = "Delete"
)

// Operation is a long-running write.
type Operation struct {
	Kind OperationKind `json:"kind"`
	// What the provider needs to ask how it is going.
	Token string `json:"token"`
	// The generation that started it.
	Generation int64 `json:"generation"`
	// A hash of the request that started it.
	Hash string `json:"hash,omitempty"`
}
