// Package v1alpha1 holds CUE packages that templates can import.
//
// +kubebuilder:object:generate=true
// +groupName=cue.oam.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "cue.oam.dev", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Package{}, &PackageList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
