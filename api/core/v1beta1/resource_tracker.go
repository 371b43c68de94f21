package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ResourceTracker lists objects that an Application has applied, so that they can be repaired and removed.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={oam},shortName=rt
// +kubebuilder:printcolumn:name="TYPE",type=string,JSONPath=".spec.type"
// +kubebuilder:printcolumn:name="APP",type=string,JSONPath=`.metadata.labels['app\.oam\.dev\/name']`
// +kubebuilder:printcolumn:name="APP-NS",type=string,JSONPath=`.metadata.labels['app\.oam\.dev\/namespace']`
// +kubebuilder:printcolumn:name="APP-GEN",type=number,JSONPath=".spec.applicationGeneration"
type ResourceTracker struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ResourceTrackerSpec `json:"spec,omitempty"`
}

// ResourceTrackerList is a list of ResourceTrackers.
// +kubebuilder:object:root=true
type ResourceTrackerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ResourceTracker `json:"items"`
}

// TrackerType says how long a tracker lives.
type TrackerType string

// The types of tracker.
const (
	// TrackerVersioned holds the objects of one version of an Application.
	TrackerVersioned TrackerType = "versioned"
	// TrackerRoot holds objects that outlive versions.
	TrackerRoot TrackerType = "root"
	// TrackerComponentRevision holds ControllerRevisions that old KubeVela releases made.
	TrackerComponentRevision TrackerType = "component-revision"
)

// ResourceTrackerSpec holds the list, either in managedResources or compressed.
type ResourceTrackerSpec struct {
	Type TrackerType `json:"type,omitempty"`
	// ApplicationGeneration is the generation that a versioned tracker belongs to, and otherwise 0.
	ApplicationGeneration int64             `json:"applicationGeneration"`
	ManagedResources      []ManagedResource `json:"managedResources,omitempty"`
	Compression           Compression       `json:"compression,omitempty,omitzero"`
}

// ManagedResource is one tracked object.
type ManagedResource struct {
	ClusterObjectReference `json:",inline"`

	Component string `json:"component,omitempty"`
	Trait     string `json:"trait,omitempty"`
	// Raw is the manifest that repair restores. A Secret has none here.
	// +kubebuilder:pruning:PreserveUnknownFields
	Raw *runtime.RawExtension `json:"raw,omitempty"`
	// Deleted marks an object that a step removed.
	Deleted bool `json:"deleted,omitempty"`
	// SkipGC marks an object that is released, never deleted.
	SkipGC bool `json:"skipGC,omitempty"`
}
