// Package status works out an Application's phase, conditions and events from what a reconcile has done.
package status

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/window"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// FailurePoint is a point at which a reconcile can be kept from following the spec.
type FailurePoint struct {
	phase     v1beta1.Phase
	condition v1beta1.ConditionType
	event     string
}

// The points, in order.
var (
	AtStart    = FailurePoint{v1beta1.PhaseStarting, v1beta1.ConditionSynced, "FailedParse"}
	AtParse    = FailurePoint{v1beta1.PhaseRendering, v1beta1.ConditionParsed, "FailedParse"}
	AtRevision = FailurePoint{v1beta1.PhaseRendering, v1beta1.ConditionRevision, "FailedRevision"}
	AtPolicy   = FailurePoint{v1beta1.PhaseGeneratingPolicy, v1beta1.ConditionPolicy, "FailedApply"}
	AtRun      = FailurePoint{v1beta1.PhaseRunningWorkflow, v1beta1.ConditionWorkflow, "FailedWorkflow"}
	// AtSuspended is AtRun for a run that is suspended.
	AtSuspended = FailurePoint{v1beta1.PhaseWorkflowSuspending, v1beta1.ConditionWorkflow, "FailedWorkflow"}
)

// Problem is an error, as status needs it.
type Problem struct {
	Message string
	// Waiting says that a hook or an operator is being waited for. That is no failure.
	Waiting bool
	// Conflict says that another write came first. Nor is that.
	Conflict bool
}

// Outcome is what a reconcile has done. Each problem is nil if there was none.
type Outcome struct {
	// Blocked has stopped it, and At says where.
	Blocked *Problem
	At      FailurePoint
	// Records is a problem with trackers or revisions.
	Records, Repair *Problem
	Removal         Removal
	// AwaitedOperator says which operator on demand is not ready.
	AwaitedOperator string
	// Revision is nil if the revision in force is not at hand.
	Revision *Revision
	// Violations says which restricted definitions the spec may not use. It is nil if that is not known.
	Violations *string
	// NewCause says that the cause of an unhealthy component has just been found.
	NewCause bool
}

// Revision is what status says about the revision in force.
type Revision struct {
	// HoldingVersion is the publishVersion that holds edits of the spec back, if there are any.
	HoldingVersion string
	// UnknownProperties have no effect. DroppedFields were rendered, and the API server has not kept them.
	UnknownProperties, DroppedFields []string
	Charts                           ChartWarnings
}

// ChartWarnings has a message for each Helm release that was installed in spite of a problem.
type ChartWarnings struct{ OutdatedCRDs, StaleDigests []string }

// Removal is how far the removal of objects has got.
type Removal struct {
	Deleting []live.Ref
	Problem  *Problem
	// Held is nil if it is not known what is held.
	Held *Held
}

// failure returns the problem, unless it is only a wait.
func (r Removal) failure() *Problem {
	if r.Problem == nil || r.Problem.Waiting {
		return nil
	}
	return r.Problem
}

// Held is the deletions that wait for a person.
type Held struct {
	Unconfirmed []*prune.UnconfirmedError
	// Mistake says why nothing is pruned, if a mistake in the Application keeps objects that may be unwanted.
	Mistake string
}

// Event is one to send once the status that it is about has been stored.
type Event struct{ Type, Reason, Message string }

// Report is a new status, and the events that tell of it.
type Report struct {
	Status v1beta1.ApplicationStatus
	Events []Event

	app    *v1beta1.Application
	stored *v1beta1.ApplicationStatus
	now    metav1.Time
}

// newReport starts from app.Status, which has the state of the run and the health. stored is what the cluster has.
func newReport(app *v1beta1.Application, stored *v1beta1.ApplicationStatus, now metav1.Time) *Report {
	r := &Report{Status: app.Status, app: app, stored: stored, now: now}
	r.Status.Conditions, r.Status.Policy = slices.Clone(r.Status.Conditions), slices.Clone(r.Status.Policy)
	r.Status.ObservedGeneration = app.Generation
	return r
}

// Compute returns the status of an Application that is not being deleted. It changes none of its arguments.
func Compute(app *v1beta1.Application, stored *v1beta1.ApplicationStatus, outcome Outcome, now metav1.Time) *Report {
	r, blocked := newReport(app, stored, now), outcome.Blocked
	if gotPastStart := blocked == nil || outcome.At != AtStart; gotPastStart {
		r.setProgressConditions(blocked, outcome.At)
		r.setErrorCondition(v1beta1.ConditionSynced, "FailedGC", cmp.Or(outcome.Records, outcome.Removal.failure()))
		r.setErrorCondition(v1beta1.ConditionStateKeep, "FailedStateKeep", outcome.Repair)
		r.setOperatorsReady(outcome.AwaitedOperator)
	}
	r.setWindowClosed()
	r.setDeletionHeld(outcome.Removal.Held)
	if blocked != nil || outcome.Records != nil {
		policy.SetHeld(&r.Status, nil) // nothing was pruned, so the list may name what the spec wants again
	}
	r.setRevisionConditions(outcome.Revision)
	r.setRestrictionViolation(outcome.Violations)
	switch {
	case blocked == nil:
		r.setPhase(outcome.Removal)
	case blocked.Waiting:
		r.Status.Phase = outcome.At.phase
		r.notReady(v1beta1.ReasonProgressing, blocked.Message)
	default:
		r.Status.Phase = outcome.At.phase
		r.setErrorCondition(outcome.At.condition, outcome.At.event, blocked)
		r.notReady(v1beta1.ReasonReconcileError, blocked.Message)
	}
	r.healthEvents(outcome.NewCause)
	return r
}

// InProgress returns the status to store in the middle of a run.
func InProgress(app *v1beta1.Application, stored *v1beta1.ApplicationStatus, now metav1.Time) *Report {
	r := newReport(app, stored, now)
	r.Status.Phase = v1beta1.PhaseRunningWorkflow
	r.setProgressConditions(nil, FailurePoint{})
	r.notReady(v1beta1.ReasonProgressing, running)
	return r
}

// Deleting returns the status of an Application whose objects are being removed.
func Deleting(app *v1beta1.Application, stored *v1beta1.ApplicationStatus, removal Removal, now metav1.Time) *Report {
	r := newReport(app, stored, now)
	r.Status.Phase = v1beta1.PhaseDeleting
	window.Entry.Remove(&r.Status)
	r.setWindowClosed()
	r.setDeletionHeld(removal.Held)
	awaitsConfirmation := removal.Held != nil && len(removal.Held.Unconfirmed) > 0
	if awaitsConfirmation && removal.Problem == nil && len(removal.Deleting) == 0 {
		removal.Problem = &Problem{Message: r.Status.Conditions.Get(v1beta1.ConditionDeletionHeld).Message}
	}
	if failure := removal.failure(); failure != nil && !failure.Conflict && r.isNew(v1beta1.ConditionReady, failure.Message) {
		r.event(corev1.EventTypeWarning, "FailedGC", failure.Message)
	}
	r.setRemoving(removal)
	return r
}

// Deleted returns the status of an Application that only others' finalizers keep.
func Deleted(app *v1beta1.Application, stored *v1beta1.ApplicationStatus, now metav1.Time) *Report {
	r := newReport(app, stored, now)
	r.Status.Phase, r.Status.Services, r.Status.AppliedResources = v1beta1.PhaseDeleting, nil, nil
	r.setDeletionHeld(&Held{})
	r.notReady(v1beta1.ReasonDeleting, "Its objects are gone; other finalizers remain.")
	return r
}

// setProgressConditions marks the points that the reconcile got through, and clears those that it did not reach.
func (r *Report) setProgressConditions(blocked *Problem, at FailurePoint) {
	reached := true
	for _, condition := range []v1beta1.ConditionType{
		v1beta1.ConditionParsed, v1beta1.ConditionRevision, v1beta1.ConditionPolicy, v1beta1.ConditionRender, v1beta1.ConditionWorkflow,
	} {
		switch {
		case blocked != nil && at.condition == condition:
			reached = false
		case reached && (condition != v1beta1.ConditionWorkflow || workflow.Succeeded(r.Status.Workflow)):
			r.set(condition, corev1.ConditionTrue, v1beta1.ReasonAvailable, "")
		default:
			r.Status.Conditions.Remove(condition)
		}
	}
}

// setPhase sets the phase and Ready from the state of the run, and from health.
func (r *Report) setPhase(removal Removal) {
	status, run := &r.Status, r.Status.Workflow
	switch unhealthy := firstUnhealthy(status); {
	case !run.Finished && run.Suspend:
		status.Phase = v1beta1.PhaseWorkflowSuspending
		r.notReady(v1beta1.ReasonProgressing, WithDegradation(describeSuspension(run, "step %q is suspended: %s"), status))
	case !run.Finished:
		status.Phase = v1beta1.PhaseRunningWorkflow
		r.notReady(v1beta1.ReasonProgressing, WithDegradation(cmp.Or(DescribeObstacle(status), running), status))
	case run.Phase == v1beta1.WorkflowTerminated:
		status.Phase = v1beta1.PhaseWorkflowTerminated
		r.notReady(v1beta1.ReasonWorkflowFailed, WithDegradation(cmp.Or(DescribeInstantRollback(status), "The workflow was terminated."), status))
	case !workflow.Succeeded(run):
		status.Phase = v1beta1.PhaseWorkflowFailed
		r.notReady(v1beta1.ReasonWorkflowFailed, WithDegradation(DescribeFailure(status), status))
	case unhealthy != nil:
		status.Phase = v1beta1.PhaseUnhealthy
		r.notReady(v1beta1.ReasonUnhealthy, DescribeUnhealthy(*unhealthy))
	default:
		status.Phase = v1beta1.PhaseRunning
		removing := r.setRemoving(removal)
		if i := slices.IndexFunc(status.Services, func(service v1beta1.ComponentStatus) bool { return RefusalIn(service) != "" }); i >= 0 {
			r.notReady(v1beta1.ReasonReconcileError, fmt.Sprintf("component %q: %s", status.Services[i].Name, RefusalIn(status.Services[i])))
		} else if !removing {
			r.set(v1beta1.ConditionReady, corev1.ConditionTrue, v1beta1.ReasonReconcileSuccess, "")
		}
	}
}

// setRemoving makes Ready false while objects are being removed, and reports whether they are.
func (r *Report) setRemoving(removal Removal) bool {
	switch problem := removal.Problem; {
	case problem != nil && problem.Conflict:
		r.notReady(v1beta1.ReasonDeleting, "Removing what earlier revisions applied.")
	case problem != nil:
		r.notReady(v1beta1.ReasonDeleting, problem.Message)
	case len(removal.Deleting) > 0:
		r.notReady(v1beta1.ReasonDeleting, describeDeleting(removal.Deleting))
	default:
		return false
	}
	return true
}

// healthEvents tells when what is serving turns unhealthy, and when it recovers.
func (r *Report) healthEvents(newCause bool) {
	before, now := Degraded(r.stored), Degraded(&r.Status)
	switch {
	case now != nil && (before == nil || newCause):
		r.event(corev1.EventTypeWarning, "Unhealthy", DescribeUnhealthy(*now))
	case before != nil && len(r.Status.Services) > 0 && firstUnhealthy(&r.Status) == nil:
		r.event(corev1.EventTypeNormal, "Recovered", "Healthy again, after: "+DescribeUnhealthy(*before))
	}
}
