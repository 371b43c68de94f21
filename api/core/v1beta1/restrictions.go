package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/unknown"
)

// Restrictions say in which namespaces Applications may use a definition, and how often.
type Restrictions struct {
	NamespaceMatch `json:",inline"`

	// Quota is for components and traits. The first entry that matches a namespace applies, and one that names none matches all.
	Quota []Quota `json:"quota,omitempty"`

	Unknown unknown.Fields `json:"-"`
}

// NamespaceMatch matches a namespace by its name or by its labels.
type NamespaceMatch struct {
	// Namespaces are names, in which * and ? are wildcards.
	Namespaces        []string              `json:"namespaces,omitempty"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

// Quota bounds the uses of a definition by all Applications of one namespace.
type Quota struct {
	NamespaceMatch `json:",inline"`

	// Warn is the number of uses from which admission warns.
	// +kubebuilder:validation:Minimum=0
	Warn *int32 `json:"warn,omitempty"`
	// Limit is the most that admission allows.
	// +kubebuilder:validation:Minimum=0
	Limit *int32 `json:"limit,omitempty"`
}
