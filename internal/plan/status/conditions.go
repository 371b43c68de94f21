package status

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/window"
)

// setErrorCondition shows a problem in a condition, with a warning when it is new. It removes the condition when there is none.
func (r *Report) setErrorCondition(condition v1beta1.ConditionType, event string, problem *Problem) {
	switch {
	case problem == nil:
		r.Status.Conditions.Remove(condition)
	case !problem.Conflict:
		r.warn(condition, corev1.ConditionFalse, v1beta1.ReasonReconcileError, event, problem.Message)
	}
}

// setDeletionHeld lists the deletions that wait for a person. What is wanted is no less ready for them.
func (r *Report) setDeletionHeld(held *Held) {
	if held == nil {
		return
	}
	listed := make([]policy.HeldDeletion, len(held.Unconfirmed))
	for i, u := range held.Unconfirmed {
		listed[i] = policy.HeldDeletion{
			Cluster: u.Ref.Cluster, APIVersion: u.Ref.GVK().GroupVersion().String(), Kind: u.Ref.Kind,
			Namespace: u.Ref.Namespace, Name: u.Ref.Name, UID: u.UID, Reason: u.Reason,
		}
	}
	policy.SetHeld(&r.Status, listed)
	switch {
	case held.Mistake != "":
		r.warn(v1beta1.ConditionDeletionHeld, corev1.ConditionTrue, v1beta1.ReasonReconcileError, "DeletionHeld", held.Mistake)
	case len(listed) == 0:
		r.Status.Conditions.Remove(v1beta1.ConditionDeletionHeld)
	default:
		count := "1 object waits"
		if len(listed) > 1 {
			count = fmt.Sprintf("%d objects wait", len(listed))
		}
		message := fmt.Sprintf("%s for confirmation: see mizzen confirm %s -n %s. %v", count, r.app.Name, r.app.Namespace, held.Unconfirmed[0])
		r.warn(v1beta1.ConditionDeletionHeld, corev1.ConditionTrue, v1beta1.ReasonUnconfirmed, "DeletionHeld", message)
	}
}

// setWindowClosed says in a condition what the entry for windows has.
func (r *Report) setWindowClosed() {
	const condition = v1beta1.ConditionWindowClosed
	holds := window.Entry.In(&r.Status).Holds
	if len(holds) == 0 {
		r.Status.Conditions.Remove(condition)
		return
	}
	reason, eventType, sentences := v1beta1.ReasonHeld, corev1.EventTypeNormal, make([]string, len(holds))
	for i, hold := range holds {
		sentences[i] = hold.String()
		if hold.Mistake != "" {
			reason, eventType = v1beta1.ReasonInvalidWindow, corev1.EventTypeWarning
		}
	}
	message := strings.Join(sentences, "; ")
	if r.isNew(condition, message) {
		r.event(eventType, string(condition), message)
	}
	r.set(condition, corev1.ConditionTrue, reason, message)
}

// setRevisionConditions says what of the spec has no effect.
func (r *Report) setRevisionConditions(of *Revision) {
	if of == nil {
		return
	}
	if of.HoldingVersion == "" {
		r.Status.Conditions.Remove(v1beta1.ConditionSpecHeld)
	} else {
		r.set(v1beta1.ConditionSpecHeld, corev1.ConditionTrue, v1beta1.ReasonUnpublished, DescribeHeldSpec(of.HoldingVersion))
	}
	switch ignored := strings.Join(slices.Concat(of.UnknownProperties, of.DroppedFields), "; "); {
	case len(of.UnknownProperties) > 0:
		r.warn(v1beta1.ConditionFieldsIgnored, corev1.ConditionTrue, v1beta1.ReasonUnknownProperty, string(v1beta1.ReasonUnknownProperty), ignored)
	case len(of.DroppedFields) > 0:
		r.set(v1beta1.ConditionFieldsIgnored, corev1.ConditionTrue, v1beta1.ReasonDroppedField, ignored)
	default:
		r.Status.Conditions.Remove(v1beta1.ConditionFieldsIgnored)
	}
	r.setChartWarning(of.Charts)
}

func (r *Report) setChartWarning(warnings ChartWarnings) {
	all := slices.Concat(warnings.OutdatedCRDs, warnings.StaleDigests)
	if len(all) == 0 {
		r.Status.Conditions.Remove(v1beta1.ConditionChartWarning)
		return
	}
	reason := v1beta1.ReasonStaleDigest
	if len(warnings.OutdatedCRDs) > 0 {
		reason = v1beta1.ReasonOutdatedCRDs
	}
	r.warn(v1beta1.ConditionChartWarning, corev1.ConditionTrue, reason, string(reason), strings.Join(all, ". "))
}

// setRestrictionViolation only tells. What is running is no less ready for a restriction that came after it.
func (r *Report) setRestrictionViolation(violations *string) {
	const condition = v1beta1.ConditionRestrictionViolation
	switch {
	case violations == nil:
	case *violations == "":
		r.Status.Conditions.Remove(condition)
	default:
		r.warn(condition, corev1.ConditionTrue, v1beta1.ReasonRestricted, string(condition), *violations)
	}
}

// WithGlobalFailure returns app.Status with the condition GlobalPolicies. failure is nil unless a mandatory policy fails.
func WithGlobalFailure(app *v1beta1.Application, stored *v1beta1.ApplicationStatus, failure *Problem, now metav1.Time) *Report {
	r := &Report{Status: app.Status, stored: stored, now: now}
	r.Status.Conditions = slices.Clone(r.Status.Conditions)
	r.setErrorCondition(v1beta1.ConditionGlobalPolicies, "GlobalPolicyHeld", failure)
	return r
}

func (r *Report) setOperatorsReady(awaited string) {
	if awaited == "" {
		r.Status.Conditions.Remove(v1beta1.ConditionOperatorsReady)
	} else {
		r.set(v1beta1.ConditionOperatorsReady, corev1.ConditionFalse, v1beta1.ReasonProgressing, awaited)
	}
}

// Hooks is what a reconcile knows of an Application's lifecycle hooks.
type Hooks struct {
	// Result is the condition HooksPassed, if a hook has been called.
	Result v1beta1.Condition
	// Selected counts the extensions that select the Application. It is nil if that was not looked up.
	Selected *int
}

// WithHooks returns app.Status with the condition HooksPassed. That keeps its last result until there is another, or no extension is left.
func WithHooks(app *v1beta1.Application, hooks Hooks, now metav1.Time) *Report {
	r, result := &Report{Status: app.Status}, hooks.Result
	r.Status.Conditions = slices.Clone(r.Status.Conditions)
	last, run := r.Status.Conditions.Get(v1beta1.ConditionHooksPassed), r.Status.Workflow
	if result.Status == "" && last.Status != "" && hooks.Selected != nil {
		failed := run != nil && run.Phase == v1beta1.WorkflowFailed
		if *hooks.Selected == 0 {
			r.Status.Conditions.Remove(v1beta1.ConditionHooksPassed)
		} else if !failed && (r.Status.Phase == v1beta1.PhaseRunning || !app.DeletionTimestamp.IsZero()) {
			result = v1beta1.Condition{Status: corev1.ConditionTrue, Reason: v1beta1.ReasonPassed}
		}
	}
	if result.Status == "" {
		return r
	}
	if result.Status == corev1.ConditionFalse && result.Reason != last.Reason {
		r.event(corev1.EventTypeWarning, "Hook"+string(result.Reason), result.Message)
	}
	result.Type, result.LastTransitionTime = v1beta1.ConditionHooksPassed, now
	r.Status.Conditions.Set(result) // an extension's text has a limit of its own
	return r
}

func (r *Report) notReady(reason v1beta1.ConditionReason, message string) {
	r.set(v1beta1.ConditionReady, corev1.ConditionFalse, reason, message)
}

func (r *Report) set(condition v1beta1.ConditionType, status corev1.ConditionStatus, reason v1beta1.ConditionReason, message string) {
	r.Status.Conditions.Set(v1beta1.Condition{Type: condition, Status: status, Reason: reason, Message: Shorten(message), LastTransitionTime: r.now})
}

// warn is set, with a warning event if the message is new.
func (r *Report) warn(condition v1beta1.ConditionType, status corev1.ConditionStatus, reason v1beta1.ConditionReason, event, message string) {
	if r.isNew(condition, message) {
		r.event(corev1.EventTypeWarning, event, message)
	}
	r.set(condition, status, reason, message)
}

func (r *Report) isNew(condition v1beta1.ConditionType, message string) bool {
	return r.stored.Conditions.Get(condition).Message != Shorten(message)
}

func (r *Report) event(eventType, reason, message string) {
	r.Events = append(r.Events, Event{eventType, reason, Shorten(message)})
}
