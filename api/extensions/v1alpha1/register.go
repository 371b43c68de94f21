// Package v1alpha1 holds the kinds that Mizzen has beyond KubeVela's. All live in the hub cluster.
//
// +kubebuilder:object:generate=true
// +groupName=extensions.mizzen.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "extensions.mizzen.dev", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ApplicationState{}, &ApplicationStateList{},
		&DeliveryWindow{}, &DeliveryWindowList{},
		&OperatorInstallation{}, &OperatorInstallationList{},
		&OperatorRegistration{}, &OperatorRegistrationList{},
		&RuntimeExtension{}, &RuntimeExtensionList{},
		&ExternalProvider{}, &ExternalProviderList{},
		&ExternalResource{}, &ExternalResourceList{},
		&VSphereAntiAffinity{}, &VSphereAntiAffinityList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
