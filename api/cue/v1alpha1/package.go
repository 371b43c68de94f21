package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Package is a set of CUE files that templates import by path.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName={pkg,cpkg,cuepkg,cuepackage}
// +kubebuilder:printcolumn:name="PATH",type=string,JSONPath=".spec.path"
// +kubebuilder:printcolumn:name="PROTO",type=string,JSONPath=".spec.provider.protocol"
// +kubebuilder:printcolumn:name="ENDPOINT",type=string,JSONPath=".spec.provider.endpoint"
type Package struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PackageSpec `json:"spec"`
}

// PackageList is a list of Packages.
// +kubebuilder:object:root=true
type PackageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Package `json:"items"`
}

// PackageSpec is the content of a Package.
type PackageSpec struct {
	// Path is what templates write in their import clause.
	Path string `json:"path"`
	// Provider serves the calls that the package declares.
	Provider *Provider `json:"provider,omitempty"`
	// Templates maps file names to CUE source.
	Templates map[string]string `json:"templates"`
}

// Provider is a server that answers a package's calls.
type Provider struct {
	Protocol string `json:"protocol"`
	Endpoint string `json:"endpoint"`
	// Header is sent with every call.
	Header map[string]string `json:"header,omitempty"`
}
