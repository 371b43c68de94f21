package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// VerbOverride is the RBAC verb on deliverywindows that lets a user release while a window is closed.
const VerbOverride = "override"

// DeliveryWindow says when Applications may be released. Repair, health checks and rollbacks go on at any time.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=mizzen
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=".spec.type"
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=".spec.schedule"
// +kubebuilder:printcolumn:name="Duration",type=string,JSONPath=".spec.duration"
// +kubebuilder:printcolumn:name="From",type=string,JSONPath=".spec.from"
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=".spec.until"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type DeliveryWindow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DeliveryWindowSpec `json:"spec"`
}

// DeliveryWindowList is a list of DeliveryWindows.
//
// +kubebuilder:object:root=true
type DeliveryWindowList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DeliveryWindow `json:"items"`
}

// WindowType says whether a window is the time for releases, or a time without them.
//
// +kubebuilder:validation:Enum=Allow;Deny
type WindowType string

// The types. Where both apply, Deny wins.
const (
	WindowAllow WindowType = "Allow"
	WindowDeny  WindowType = "Deny"
)

// DeliveryWindowSpec says when a window is in effect, and for which placements.
//
// +kubebuilder:validation:XValidation:rule="has(self.schedule) != (has(self.from) || has(self.until))",message="give either schedule and duration, or from and until"
// +kubebuilder:validation:XValidation:rule="has(self.schedule) == has(self.duration)",message="schedule and duration go together"
// +kubebuilder:validation:XValidation:rule="has(self.schedule) || !has(self.timeZone)",message="timeZone is for schedule; from and until carry their own offset"
type DeliveryWindowSpec struct {
	Type WindowType `json:"type"`
	// When it begins, in the five fields of cron, such as "0 18 * * FRI".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule,omitempty"`
	// How long it lasts each time by the clock of its time zone, such as 62h or 1h30m.
	// +kubebuilder:validation:Pattern=`^([0-9]+[hms])+$`
	Duration string `json:"duration,omitempty"`
	// The IANA time zone of the schedule, such as Europe/Berlin. The default is UTC.
	TimeZone string `json:"timeZone,omitempty"`
	// When it begins, if it is in effect only once. Absent means that it has begun.
	// +kubebuilder:validation:Format=date-time
	From string `json:"from,omitempty"`
	// When it ends, if it is in effect only once. Absent means when it is deleted.
	// +kubebuilder:validation:Format=date-time
	Until string `json:"until,omitempty"`
	// The namespaces whose Applications it is for. Absent or empty means all.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// The Applications that it is for. Absent or empty means all.
	ApplicationSelector *metav1.LabelSelector `json:"applicationSelector,omitempty"`
	// The clusters that it is for. Absent or empty means all. The hub cluster has no labels.
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
}
