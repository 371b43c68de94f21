package v1beta1

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ConditionType names one aspect of an object's state.
type ConditionType string

// The condition types of Applications and definitions.
const (
	ConditionParsed    ConditionType = "Parsed"
	ConditionRevision  ConditionType = "Revision"
	ConditionPolicy    ConditionType = "Policy"
	ConditionRender    ConditionType = "Render"
	ConditionWorkflow  ConditionType = "Workflow"
	ConditionReady     ConditionType = "Ready"
	ConditionSynced    ConditionType = "Synced"
	ConditionStateKeep ConditionType = "StateKeep"
	// ConditionRolledBack is set after a failed run under a release policy that asks for rollback, and after mizzen rollback --now.
	ConditionRolledBack ConditionType = "RolledBack"
	// ConditionDeletionHeld is set while a deletion waits for confirmation, or a mistake keeps an object that no run delivers.
	ConditionDeletionHeld ConditionType = "DeletionHeld"
	// ConditionWindowClosed is true while a DeliveryWindow holds a write or a deletion.
	ConditionWindowClosed ConditionType = "WindowClosed"
	// ConditionRollbackRequested is set by mizzen rollback, until the run that returns to the earlier revision has started.
	ConditionRollbackRequested ConditionType = "RollbackRequested"
	// ConditionRestored is false while an Application from a backup waits for its records, and then true until its next run.
	ConditionRestored ConditionType = "Restored"
	// ConditionPeriodicRestart is true while workflowRestartScheduledAt comes from a period, and so goes when that is removed.
	ConditionPeriodicRestart ConditionType = "PeriodicRestart"
	// ConditionSpecHeld is true while the spec has edits that its publishVersion holds back.
	ConditionSpecHeld ConditionType = "SpecHeld"
	// ConditionFieldsIgnored is true while a property has no effect, or the API server drops a rendered field.
	ConditionFieldsIgnored ConditionType = "FieldsIgnored"
	// ConditionChartWarning is true while a Helm release lacks something of its chart's crds/, or came with a stale digest.
	ConditionChartWarning ConditionType = "ChartWarning"
	// ConditionHooksPassed is set for an Application that a runtime extension selects.
	ConditionHooksPassed ConditionType = "HooksPassed"
	// ConditionOperatorsReady is set, to False, while an operator is waited for.
	ConditionOperatorsReady ConditionType = "OperatorsReady"
	// ConditionRestrictionViolation is true while the spec uses a definition that its namespace may not.
	ConditionRestrictionViolation ConditionType = "RestrictionViolation"
	// ConditionGlobalPolicies is set, to False, while a global policy that may not be skipped fails.
	ConditionGlobalPolicies ConditionType = "GlobalPolicies"
)

// ConditionReason is the machine-readable cause of a condition's status.
type ConditionReason string

// The reasons that conditions give.
const (
	ReasonAvailable        ConditionReason = "Available"
	ReasonReconcileSuccess ConditionReason = "ReconcileSuccess"
	ReasonReconcileError   ConditionReason = "ReconcileError"
	ReasonDeleting         ConditionReason = "Deleting"
	ReasonProgressing      ConditionReason = "Progressing"
	ReasonUnhealthy        ConditionReason = "Unhealthy"
	ReasonNoGoodRevision   ConditionReason = "NoGoodRevision"
	ReasonStateMoved       ConditionReason = "StateMoved"
	ReasonUnconfirmed      ConditionReason = "Unconfirmed"
	ReasonRequested        ConditionReason = "Requested"
	ReasonFromBackup       ConditionReason = "FromBackup"
	ReasonUnpublished      ConditionReason = "Unpublished"
	ReasonUnknownProperty  ConditionReason = "UnknownProperty"
	ReasonDroppedField     ConditionReason = "DroppedField"
	ReasonOutdatedCRDs     ConditionReason = "OutdatedCRDs"
	ReasonStaleDigest      ConditionReason = "StaleDigest"
	ReasonWorkflowFailed   ConditionReason = "WorkflowFailed"
	ReasonHeld             ConditionReason = "Held"
	ReasonInvalidWindow    ConditionReason = "InvalidWindow"
	ReasonRestricted       ConditionReason = "Restricted"

	ReasonPassed               ConditionReason = "Passed"
	ReasonBlocked              ConditionReason = "Blocked"
	ReasonRejected             ConditionReason = "Rejected"
	ReasonExtensionUnavailable ConditionReason = "ExtensionUnavailable"
)

// Condition reports one aspect of an object's state.
type Condition struct {
	Type               ConditionType          `json:"type"`
	Status             corev1.ConditionStatus `json:"status"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime"`
	Reason             ConditionReason        `json:"reason"`
	Message            string                 `json:"message,omitempty"`
}

// Conditions holds at most one Condition of each type.
type Conditions []Condition

// Get returns the condition of that type, or one with an empty status.
func (c Conditions) Get(conditionType ConditionType) Condition {
	if i := c.index(conditionType); i >= 0 {
		return c[i]
	}
	return Condition{Type: conditionType}
}

// Set adds or replaces a condition. The transition time moves only when the status does.
func (c *Conditions) Set(condition Condition) {
	i := c.index(condition.Type)
	if i < 0 {
		*c = append(*c, condition)
		return
	}
	if old := (*c)[i]; old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	(*c)[i] = condition
}

// Remove drops the condition of that type, if there is one.
func (c *Conditions) Remove(conditionType ConditionType) {
	if i := c.index(conditionType); i >= 0 {
		*c = slices.Delete(*c, i, i+1)
	}
}

func (c Conditions) index(conditionType ConditionType) int {
	return slices.IndexFunc(c, func(condition Condition) bool { return condition.Type == conditionType })
}
