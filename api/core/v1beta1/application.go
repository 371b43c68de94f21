package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/unknown"
	"mizzen.dev/mizzen/api/core/v1alpha1"
)

// Application is a set of components, with the policies and the workflow that deliver them.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories={oam},shortName={app,velaapp}
// +kubebuilder:printcolumn:name="COMPONENT",type=string,JSONPath=".spec.components[*].name"
// +kubebuilder:printcolumn:name="TYPE",type=string,JSONPath=".spec.components[*].type"
// +kubebuilder:printcolumn:name="PHASE",type=string,JSONPath=".status.status"
// +kubebuilder:printcolumn:name="HEALTHY",type=boolean,JSONPath=".status.services[*].healthy"
// +kubebuilder:printcolumn:name="STATUS",type=string,JSONPath=".status.services[*].message"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type Application struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ApplicationSpec   `json:"spec,omitempty"`
	Status ApplicationStatus `json:"status,omitempty,omitzero"`
}

// ApplicationList is a list of Applications.
// +kubebuilder:object:root=true
type ApplicationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Application `json:"items"`
}

// ApplicationSpec is what the developer asks for.
type ApplicationSpec struct {
	Components []Component `json:"components"`
	// Policies govern where objects go and how they are kept.
	Policies []ApplicationPolicy `json:"policies,omitempty"`
	// Workflow orders the delivery. Without it, each component is applied once its dependencies are healthy.
	Workflow *ApplicationWorkflow `json:"workflow,omitempty"`
	// Sources are not supported. They are stored so that they can be refused.
	// +kubebuilder:validation:items:XPreserveUnknownFields
	Sources []runtime.RawExtension `json:"sources,omitempty"`

	Unknown unknown.Fields `json:"-"`
}

// Component is one part of an Application.
type Component struct {
	Name string `json:"name"`
	// Type names a ComponentDefinition.
	Type string `json:"type"`
	// ExternalRevision is stored for older clients.
	ExternalRevision string `json:"externalRevision,omitempty"`
	// Properties are the parameters of the definition.
	// +kubebuilder:pruning:PreserveUnknownFields
	Properties *runtime.RawExtension `json:"properties,omitempty"`
	// DependsOn names the components that must be healthy first.
	DependsOn []string          `json:"dependsOn,omitempty"`
	Inputs    []v1alpha1.Input  `json:"inputs,omitempty"`
	Outputs   []v1alpha1.Output `json:"outputs,omitempty"`
	// Traits change or add to the component's objects, in this order.
	Traits []Trait `json:"traits,omitempty"`
	// Scopes is stored for older clients.
	// +kubebuilder:pruning:PreserveUnknownFields
	Scopes map[string]string `json:"scopes,omitempty"`
}

// Trait attaches a TraitDefinition to a component.
type Trait struct {
	Type string `json:"type"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Properties *runtime.RawExtension `json:"properties,omitempty"`
}

// ApplicationPolicy is a policy written inside an Application.
type ApplicationPolicy struct {
	Name string `json:"name,omitempty"`
	Type string `json:"type"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Properties *runtime.RawExtension `json:"properties,omitempty"`
}

// ApplicationWorkflow lists steps, or refers to a Workflow object that does.
type ApplicationWorkflow struct {
	Ref   string                  `json:"ref,omitempty"`
	Mode  *v1alpha1.WorkflowModes `json:"mode,omitempty"`
	Steps []v1alpha1.Step         `json:"steps,omitempty"`
}
