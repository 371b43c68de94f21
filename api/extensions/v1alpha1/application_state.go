package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The one condition of an ApplicationState, and its reason beside ReasonSucceeded, ReasonFailed and ReasonReferenceNotFound.
const (
	ConditionStateSaved = "StateSaved"
	ReasonStateTooLarge = "StateTooLarge"
)

// ApplicationState is what Mizzen keeps for the Application of the same name: the hooks that it has passed, and the state
// of its registered resources. Whoever may write it can skip a hook, so users should only read it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=mizzen
// +kubebuilder:printcolumn:name="Saved",type=string,JSONPath=".status.conditions[?(@.type=='StateSaved')].status"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type ApplicationState struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Status ApplicationStateStatus `json:"status,omitzero"`
}

// ApplicationStateList is a list of ApplicationStates.
//
// +kubebuilder:object:root=true
type ApplicationStateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ApplicationState `json:"items"`
}

// ApplicationStateStatus is the content of an ApplicationState. It never holds a value from a Secret.
type ApplicationStateStatus struct {
	Hooks      PassedHooks  `json:"hooks,omitzero"`
	Entries    []StateEntry `json:"entries,omitempty"`
	Moves      []StateMove  `json:"moves,omitempty"`
	Conditions Conditions   `json:"conditions,omitempty"`
}

// PassedHooks lists the lifecycle hooks that have succeeded, and need not be called again.
type PassedHooks struct {
	// The run that Passed is about.
	Run    string   `json:"run,omitempty"`
	Passed []string `json:"passed,omitempty"`
	// The last revision for which AfterApplicationHealthy has been delivered.
	HealthyRevision string `json:"healthyRevision,omitempty"`
}

// StateObject names an object, on whichever cluster.
type StateObject struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (o StateObject) String() string { return o.Kind + "/" + o.Name }

// StateEntry is the last saved state of one object on one cluster.
type StateEntry struct {
	Cluster     string `json:"cluster"`
	StateObject `json:",inline"`
	// The Secret, in this namespace, that has the state and the referenced objects.
	SecretRef string `json:"secretRef"`
	// A salted hash of the state and the referenced objects.
	Digest  string           `json:"digest"`
	SavedAt metav1.MicroTime `json:"savedAt"`
}

// MovePhase is how far a move has come.
//
// +kubebuilder:validation:Enum=Migrating;Saved;Preparing;Restoring;Done
type MovePhase string

// The phases, in order.
const (
	// MoveMigrating waits for the operator on the source cluster to hand the object over.
	MoveMigrating MovePhase = "Migrating"
	// MoveSaved waits for a step to deliver the target.
	MoveSaved MovePhase = "Saved"
	// MovePreparing gives the target its state.
	MovePreparing MovePhase = "Preparing"
	// MoveRestoring waits for the operator on the target cluster to restore the state.
	MoveRestoring MovePhase = "Restoring"
	// MoveDone lasts until the source is gone.
	MoveDone MovePhase = "Done"
)

// StateMove is one object that is being moved between clusters. Until the move ends, the source's entry is not updated.
type StateMove struct {
	StateObject `json:",inline"`
	From        string    `json:"from"`
	To          string    `json:"to"`
	Phase       MovePhase `json:"phase"`
	// The run that last asked for it.
	Run string `json:"run"`
}
