package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The conditions of an OperatorInstallation.
const (
	// ConditionWanted is True while an Application or the policy Always asks for the operator. The operator is then installed.
	ConditionWanted = "Wanted"
	// ConditionRequired is True while objects of the operator's kinds exist. The operator is then never removed.
	ConditionRequired  = "Required"
	ConditionInstalled = "Installed"
	ConditionHealthy   = "Healthy"
)

// The reasons of those conditions, beside ReasonSucceeded, ReasonReconciling and ReasonFailed.
const (
	ReasonAlways             = "Always"
	ReasonApplications       = "Applications"
	ReasonNoApplications     = "NoApplications"
	ReasonObjectsExist       = "ExtensionObjectsExist"
	ReasonNoObjects          = "NoExtensionObjects"
	ReasonCounting           = "Counting"
	ReasonClusterUnreachable = "ClusterUnreachable"
	ReasonExternal           = "External"
	ReasonNotInstalled       = "NotInstalled"
	ReasonUninstalling       = "Uninstalling"
)

// LabelOperator has the registration's name, on the Application that installs its operator.
const LabelOperator = "extensions.mizzen.dev/operator"

// OperatorInstallation is one operator on one cluster. Mizzen writes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=mizzen
// +kubebuilder:validation:XValidation:rule="self.metadata.name == self.spec.registration + '.' + self.spec.cluster",message="the name must be REGISTRATION.CLUSTER"
// +kubebuilder:printcolumn:name="Wanted",type=string,JSONPath=".status.conditions[?(@.type=='Wanted')].status"
// +kubebuilder:printcolumn:name="Required",type=string,JSONPath=".status.conditions[?(@.type=='Required')].status"
// +kubebuilder:printcolumn:name="Installed",type=string,JSONPath=".status.conditions[?(@.type=='Installed')].status"
// +kubebuilder:printcolumn:name="Healthy",type=string,JSONPath=".status.conditions[?(@.type=='Healthy')].status"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OperatorInstallation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   OperatorInstallationSpec `json:"spec"`
	Status ConditionsStatus         `json:"status,omitzero"`
}

// Is reports whether a condition has that status.
func (i *OperatorInstallation) Is(condition string, status metav1.ConditionStatus) bool {
	return i.Status.Conditions.Get(condition).Status == status
}

// OperatorInstallationList is a list of OperatorInstallations.
//
// +kubebuilder:object:root=true
type OperatorInstallationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OperatorInstallation `json:"items"`
}

// OperatorInstallationSpec says which operator, and where.
type OperatorInstallationSpec struct {
	// +kubebuilder:validation:MaxLength=63
	Registration string `json:"registration"`
	// +kubebuilder:validation:MaxLength=189
	Cluster string `json:"cluster"`
	// Some of the Applications that want it, as NAMESPACE/NAME. When none of them does any more, all trackers are searched.
	WantedBy []string `json:"wantedBy,omitempty"`
}
