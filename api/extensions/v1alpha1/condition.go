package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Severity says how bad a condition that is False is.
//
// +kubebuilder:validation:Enum=Info;Warning;Error
type Severity string

// The severities.
const (
	// SeverityInfo is work under way, or a state that needs no action.
	SeverityInfo Severity = "Info"
	// SeverityWarning is a failure that may be transient.
	SeverityWarning Severity = "Warning"
	// SeverityError is a failure that needs a change.
	SeverityError Severity = "Error"
)

// Condition is Kubernetes' usual one, with a severity.
type Condition struct {
	Type string `json:"type"`
	// +kubebuilder:validation:Enum=True;False;Unknown
	Status   metav1.ConditionStatus `json:"status"`
	Severity Severity               `json:"severity,omitempty"`
	Reason   string                 `json:"reason"`
	Message  string                 `json:"message,omitempty"`
	// The generation of the object that the condition is about.
	ObservedGeneration int64       `json:"observedGeneration,omitempty"`
	LastTransitionTime metav1.Time `json:"lastTransitionTime"`
}

// Conditions has at most one of each type.
//
// +listType=map
// +listMapKey=type
type Conditions []Condition

// Get returns the condition of a type, or the zero value.
func (c Conditions) Get(conditionType string) Condition {
	if i := c.index(conditionType); i >= 0 {
		return c[i]
	}
	return Condition{}
}

// Set keeps the time of the last transition unless the status changes.
func (c *Conditions) Set(condition Condition) {
	old := c.Get(condition.Type)
	condition.LastTransitionTime = old.LastTransitionTime
	if old.Status != condition.Status {
		condition.LastTransitionTime = metav1.Now()
	}
	if i := c.index(condition.Type); i >= 0 {
		(*c)[i] = condition
	} else {
		*c = append(*c, condition)
	}
}

func (c Conditions) index(conditionType string) int {
	return slices.IndexFunc(c, func(each Condition) bool { return each.Type == conditionType })
}
