package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionClusterModulesAvailable is the one condition of a VSphereAntiAffinity. It is absent while no module is wanted.
const ConditionClusterModulesAvailable = "ClusterModulesAvailable"

// The reasons of ConditionClusterModulesAvailable, beside ReasonSucceeded, ReasonReconciling and ReasonDeleting.
const (
	ReasonVCenterVersionIncompatible = "VCenterVersionIncompatible"
	ReasonClusterModuleSetupFailed   = "ClusterModuleSetupFailed"
	ReasonManagedByCAPV              = "ManagedByCAPV"
	ReasonPaused                     = "Paused"
)

// VSphereAntiAffinity asks vCenter to keep the VMs of each group of nodes on different hosts.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=vsphereantiaffinities,categories=mizzen
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=".spec.providerRef"
// +kubebuilder:printcolumn:name="Available",type=string,JSONPath=".status.conditions[?(@.type=='ClusterModulesAvailable')].status"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='ClusterModulesAvailable')].reason"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type VSphereAntiAffinity struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   VSphereAntiAffinitySpec   `json:"spec"`
	Status VSphereAntiAffinityStatus `json:"status,omitzero"`
}

// VSphereAntiAffinityList is a list of VSphereAntiAffinities.
//
// +kubebuilder:object:root=true
type VSphereAntiAffinityList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []VSphereAntiAffinity `json:"items"`
}

// VSphereAntiAffinitySpec says where the groups come from.
//
// +kubebuilder:validation:XValidation:rule="has(self.clusterAPI) != has(self.nodeGroups)",message="give either clusterAPI or nodeGroups"
type VSphereAntiAffinitySpec struct {
	// The name of an ExternalProvider of type vsphere.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="providerRef cannot be changed"
	ProviderRef string `json:"providerRef"`
	// One group for the KubeadmControlPlane of a Cluster API cluster, and one for each MachineDeployment.
	ClusterAPI *ClusterAPISource `json:"clusterAPI,omitempty"`
	// Groups of nodes, for clusters without Cluster API.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=512
	NodeGroups []NodeGroup `json:"nodeGroups,omitempty"`
	// Take over the modules that CAPV has left in a VSphereCluster with disableClusterModule.
	Adopt bool `json:"adopt,omitempty"`
}

// ClusterAPISource names a Cluster in the same namespace.
type ClusterAPISource struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	ClusterName string `json:"clusterName"`
}

// NodeGroup is nodes that are to run on different hosts.
type NodeGroup struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// The member cluster that has the nodes. Absent means the hub cluster.
	Cluster      string               `json:"cluster,omitempty"`
	NodeSelector metav1.LabelSelector `json:"nodeSelector"`
}

// VSphereAntiAffinityStatus lists the modules.
type VSphereAntiAffinityStatus struct {
	ObservedGeneration int64           `json:"observedGeneration,omitempty"`
	Modules            []ClusterModule `json:"modules,omitempty"`
	// The groups that are not on this vCenter.
	Skipped    []SkippedGroup `json:"skipped,omitempty"`
	Conditions Conditions     `json:"conditions,omitempty"`
}

// GroupReference names a group.
type GroupReference struct {
	// KubeadmControlPlane, MachineDeployment or NodeGroup.
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (g GroupReference) String() string { return g.Kind + "/" + g.Name }

// ClusterModule is one group's part of one compute cluster.
type ClusterModule struct {
	GroupReference `json:",inline"`
	ComputeCluster string `json:"computeCluster,omitempty"`
	ModuleUUID     string `json:"moduleUUID,omitempty"`
	// How many VMs are in the module.
	Members int32 `json:"members"`
	// How many different hosts the group's VMs are on there.
	Hosts int32 `json:"hosts"`
}

// SkippedGroup is a group that gets no module, and the reason.
type SkippedGroup struct {
	GroupReference `json:",inline"`
	Reason         string `json:"reason"`
}
