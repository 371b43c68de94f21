package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// The one condition of an OperatorRegistration, and its reason beside ReasonSucceeded and ReasonInvalidParameters.
const (
	ConditionAccepted = "Accepted"
	ReasonConflict    = "Conflict"
)

// OperatorRegistration says how to install the operator of some kinds on a cluster that needs it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=mizzen
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",message="the name must be a DNS label"
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=".spec.policy"
// +kubebuilder:printcolumn:name="Accepted",type=string,JSONPath=".status.conditions[?(@.type=='Accepted')].status"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OperatorRegistration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   OperatorRegistrationSpec `json:"spec"`
	Status ConditionsStatus         `json:"status,omitzero"`
}

// OperatorRegistrationList is a list of OperatorRegistrations.
//
// +kubebuilder:object:root=true
type OperatorRegistrationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OperatorRegistration `json:"items"`
}

// ConditionsStatus is a status that has nothing else.
type ConditionsStatus struct {
	Conditions Conditions `json:"conditions,omitempty"`
}

// InstallPolicy says when an operator is installed.
//
// +kubebuilder:validation:Enum=OnDemand;Always
type InstallPolicy string

// InstallAlways installs it on every selected cluster. Otherwise an Application must need it there.
const InstallAlways InstallPolicy = "Always"

// OperatorRegistrationSpec names the kinds and the operator.
type OperatorRegistrationSpec struct {
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=128
	Resources []RegisteredResource `json:"resources"`
	// +kubebuilder:default=OnDemand
	Policy InstallPolicy `json:"policy,omitempty"`
	// The clusters that it is for. Absent means all. The hub cluster has no labels.
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
	// How long it stays on a cluster that no longer needs it.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(s|m|h)){1,3}$`
	RemoveAfter *metav1.Duration `json:"removeAfter,omitempty"`
	Install     OperatorInstall  `json:"install"`
}

// OperatorInstall is made into an Application for each cluster.
type OperatorInstall struct {
	// +kubebuilder:validation:MinItems=1
	Components []v1beta1.Component `json:"components"`
	// The namespace that they are delivered to. Absent means one named like the system namespace.
	Namespace string `json:"namespace,omitempty"`
	// A service account of the system namespace to deliver them as.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// RegisteredResource is the objects of a custom kind, or those of one type.
type RegisteredResource struct {
	// +kubebuilder:validation:Pattern=`^[-a-z0-9]+(\.[-a-z0-9]+)+$`
	Group string `json:"group"`
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// The value at typePath. Absent means any.
	Type string `json:"type,omitempty"`
	// +kubebuilder:default=spec.type
	// +kubebuilder:validation:Pattern=`^[^.]+(\.[^.]+)*$`
	TypePath string `json:"typePath,omitempty"`
	// What is saved of each object, and carried along when it moves. Absent means nothing.
	State *StateSpec `json:"state,omitempty"`
}

// GroupKind returns the kind.
func (r *RegisteredResource) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}

// String gives KIND or KIND/TYPE.
func (r *RegisteredResource) String() string {
	if r.Type == "" {
		return r.Kind
	}
	return r.Kind + "/" + r.Type
}

// Handshake is how an operator is told to hand an object over, and to restore one.
//
// +kubebuilder:validation:Enum=Gardener;Mizzen;None
type Handshake string

// The handshakes.
const (
	HandshakeGardener Handshake = "Gardener"
	HandshakeMizzen   Handshake = "Mizzen"
	HandshakeNone     Handshake = "None"
)

// Annotation returns the key that carries the operation, or nothing.
func (h Handshake) Annotation() string {
	return map[Handshake]string{HandshakeGardener: "gardener.cloud/operation", HandshakeMizzen: "extensions.mizzen.dev/operation"}[h]
}

// StateSpec says where an object's state is.
type StateSpec struct {
	// The field that has it, such as status.state.
	// +kubebuilder:validation:Pattern=`^status(\.[^.]+)+$`
	Path string `json:"path,omitempty"`
	// A list of {name, resourceRef: {apiVersion, kind, name}}, which are Secrets and ConfigMaps in the object's namespace.
	// +kubebuilder:validation:Pattern=`^status(\.[^.]+)+$`
	ResourcesPath string `json:"resourcesPath,omitempty"`
	// Further Secrets and ConfigMaps to save, for an operator that does not list them.
	Resources []FixedResource `json:"resources,omitempty"`
	// +kubebuilder:default=None
	Handshake Handshake `json:"handshake,omitempty"`
}

// FixedResource is a Secret or ConfigMap that each object has.
type FixedResource struct {
	// +kubebuilder:validation:Enum=Secret;ConfigMap
	Kind string `json:"kind"`
	// In it, {name} stands for the object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}
