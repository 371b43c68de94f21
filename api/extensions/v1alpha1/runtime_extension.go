package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The annotations that name, as NAMESPACE/NAME, a Secret whose ca.crt is to be trusted.
const (
	AnnotationInjectCA           = "extensions.mizzen.dev/inject-ca-from-secret"
	AnnotationClusterAPIInjectCA = "runtime.cluster.x-k8s.io/inject-ca-from-secret"
)

// The one condition of a RuntimeExtension, and its reasons.
const (
	ConditionDiscovered = "Discovered"
	ReasonDiscovered    = "Discovered"
	ReasonNotDiscovered = "NotDiscovered"
)

// RuntimeExtension is an HTTPS server that is called at points in the life of Applications.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=mizzen
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",message="the name must be a DNS label"
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=".spec.priority"
// +kubebuilder:printcolumn:name="Discovered",type=string,JSONPath=".status.conditions[?(@.type=='Discovered')].status"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type RuntimeExtension struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   RuntimeExtensionSpec   `json:"spec"`
	Status RuntimeExtensionStatus `json:"status,omitzero"`
}

// RuntimeExtensionList is a list of RuntimeExtensions.
//
// +kubebuilder:object:root=true
type RuntimeExtensionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RuntimeExtension `json:"items"`
}

// UndiscoveredPolicy says what becomes of Applications while an extension has never been discovered.
//
// +kubebuilder:validation:Enum=Block;Ignore
type UndiscoveredPolicy string

// UndiscoveredIgnore lets them go on. Otherwise they wait.
const UndiscoveredIgnore UndiscoveredPolicy = "Ignore"

// RuntimeExtensionSpec says where the server is, and which Applications it is called for.
type RuntimeExtensionSpec struct {
	ClientConfig ClientConfig `json:"clientConfig"`
	// The namespaces whose Applications it is called for. Absent or empty means all.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// The Applications that it is called for. Absent or empty means all.
	ApplicationSelector *metav1.LabelSelector `json:"applicationSelector,omitempty"`
	// Sent with every call.
	Settings map[string]string `json:"settings,omitempty"`
	// Lower is called first. Ties go by the extension's name, and then the handler's.
	Priority int32 `json:"priority,omitempty"`
	// +kubebuilder:default=Block
	WhenUndiscovered UndiscoveredPolicy `json:"whenUndiscovered,omitempty"`
	// Send the values of Secrets, which are otherwise blank.
	SendSecretData bool `json:"sendSecretData,omitempty"`
}

// ClientConfig says how to connect to a server.
//
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.service)",message="give either url or service"
type ClientConfig struct {
	// +kubebuilder:validation:Pattern=`^https://[^/?#@\s]+(/[^?#\s]*)?$`
	URL     string            `json:"url,omitempty"`
	Service *ServiceReference `json:"service,omitempty"`
	// PEM certificates to trust in place of the system's.
	CABundle []byte `json:"caBundle,omitempty"`
	// A TLS Secret with the certificate that Mizzen shows.
	ClientCertSecretRef *SecretReference `json:"clientCertSecretRef,omitempty"`
}

// ServiceReference names a Service of the hub cluster.
type ServiceReference struct {
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// +kubebuilder:default=443
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`
	// +kubebuilder:validation:Pattern=`^/[^?#\s]*$`
	Path string `json:"path,omitempty"`
}

// RuntimeExtensionStatus is all that a shard needs to call the server.
type RuntimeExtensionStatus struct {
	// Whether any discovery has succeeded.
	HandlersKnown bool `json:"handlersKnown,omitempty"`
	// The handlers from the last discovery that succeeded.
	Handlers []ExtensionHandler `json:"handlers,omitempty"`
	// The server's handlers for hooks that Mizzen does not have.
	Skipped []string `json:"skipped,omitempty"`
	// The certificates from the Secret that an annotation names.
	InjectedCA []byte     `json:"injectedCA,omitempty"`
	Conditions Conditions `json:"conditions,omitempty"`
}

// ExtensionHandler is one function of a server.
type ExtensionHandler struct {
	// HANDLER.EXTENSION
	Name           string `json:"name"`
	Hook           string `json:"hook"`
	TimeoutSeconds int32  `json:"timeoutSeconds"`
	FailurePolicy  string `json:"failurePolicy"`
}
