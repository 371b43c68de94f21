package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Phase sums up an Application in one word.
type Phase string

// The phases of an Application.
const (
	PhaseStarting           Phase = "starting"
	PhaseRendering          Phase = "rendering"
	PhaseGeneratingPolicy   Phase = "generatingPolicy"
	PhaseRunningWorkflow    Phase = "runningWorkflow"
	PhaseWorkflowSuspending Phase = "workflowSuspending"
	PhaseWorkflowTerminated Phase = "workflowTerminated"
	PhaseWorkflowFailed     Phase = "workflowFailed"
	PhaseRunning            Phase = "running"
	PhaseUnhealthy          Phase = "unhealthy"
	PhaseDeleting           Phase = "deleting"
)

// ApplicationStatus is what the controller saw. Command lines also write to it, to suspend and resume.
type ApplicationStatus struct {
	Conditions         Conditions `json:"conditions,omitempty"`
	ObservedGeneration int64      `json:"observedGeneration,omitempty"`
	Phase              Phase      `json:"status,omitempty"`
	// Components is stored for older clients.
	Components []corev1.ObjectReference `json:"components,omitempty"`
	// Services gives the health of each component in each place.
	Services       []ComponentStatus  `json:"services,omitempty"`
	Workflow       *WorkflowStatus    `json:"workflow,omitempty"`
	LatestRevision *RevisionReference `json:"latestRevision,omitempty"`
	// AppliedResources lists the objects of the current run.
	AppliedResources []ClusterObjectReference `json:"appliedResources,omitempty"`
	// Policy is stored for older clients.
	Policy                       []PolicyStatus  `json:"policy,omitempty"`
	WorkflowRestartScheduledAt   *metav1.Time    `json:"workflowRestartScheduledAt,omitempty"`
	AppliedApplicationPolicies   []AppliedPolicy `json:"appliedApplicationPolicies,omitempty"`
	ApplicationPoliciesConfigMap string          `json:"applicationPoliciesConfigMap,omitempty"`
}

// ComponentStatus is the health of one component in one namespace of one cluster.
type ComponentStatus struct {
	Name               string       `json:"name"`
	Namespace          string       `json:"namespace,omitempty"`
	Cluster            string       `json:"cluster,omitempty"`
	Env                string       `json:"env,omitempty"`
	WorkloadDefinition WorkloadKind `json:"workloadDefinition,omitempty"`
	// Healthy covers the workload and its traits.
	Healthy         bool                     `json:"healthy"`
	WorkloadHealthy bool                     `json:"workloadHealthy,omitempty"`
	Details         map[string]string        `json:"details,omitempty"`
	Message         string                   `json:"message,omitempty"`
	Traits          []TraitStatus            `json:"traits,omitempty"`
	Scopes          []corev1.ObjectReference `json:"scopes,omitempty"`
}

// TraitStatus is the health of one trait.
type TraitStatus struct {
	Type    string `json:"type"`
	Healthy bool   `json:"healthy"`
	// Pending is set while the trait waits for its workload.
	Pending bool              `json:"pending,omitempty"`
	Details map[string]string `json:"details,omitempty"`
	Message string            `json:"message,omitempty"`
}

// RevisionReference points at an ApplicationRevision or a DefinitionRevision.
type RevisionReference struct {
	Name         string `json:"name"`
	Revision     int64  `json:"revision"`
	RevisionHash string `json:"revisionHash,omitempty"`
}

// ClusterObjectReference points at an object in any cluster.
type ClusterObjectReference struct {
	// Cluster is empty, or "local", for the control plane.
	Cluster                string `json:"cluster,omitempty"`
	Creator                string `json:"creator,omitempty"`
	corev1.ObjectReference `json:",inline"`
}

// PolicyStatus is free-form state of one policy.
type PolicyStatus struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Status *runtime.RawExtension `json:"status,omitempty"`
}

// AppliedPolicy reports what an Application-scoped policy did.
type AppliedPolicy struct {
	Name                   string `json:"name"`
	Type                   string `json:"type,omitempty"`
	Namespace              string `json:"namespace"`
	Source                 string `json:"source,omitempty"`
	Applied                bool   `json:"applied"`
	Error                  bool   `json:"error,omitempty"`
	Message                string `json:"message,omitempty"`
	SpecModified           bool   `json:"specModified,omitempty"`
	LabelsCount            int    `json:"labelsCount,omitempty"`
	AnnotationsCount       int    `json:"annotationsCount,omitempty"`
	HasContext             bool   `json:"hasContext,omitempty"`
	DefinitionRevisionName string `json:"definitionRevisionName,omitempty"`
	Revision               int64  `json:"revision,omitempty"`
	RevisionHash           string `json:"revisionHash,omitempty"`
}
