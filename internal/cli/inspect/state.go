package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// State says how far an Application is from what its spec and annotations ask for now.
type State string

// The states.
const (
	// Ready means that this very generation and publishVersion is deployed and healthy.
	Ready State = "ready"
	// Pending means that status is still of something earlier.
	Pending     State = "pending"
	Progressing State = "progressing"
	Suspended   State = "suspended"
	Unhealthy   State = "unhealthy"
	// Invalid means that no run can start until the spec or a definition is fixed.
	Invalid State = "invalid"
	// Unpublished means that the spec has edits which its publishVersion holds back.
	Unpublished State = "unpublished"
	Failed      State = "failed"
	Terminated  State = "terminated"
	Deleting    State = "deleting"
)

// IsHopeless reports whether waiting will not lead from this state to Ready.
func (s State) IsHopeless() bool {
	return slices.Contains([]State{Invalid, Unpublished, Failed, Terminated, Deleting}, s)
}

// facts is what a state is worked out from. latest is nil if the revision is not at hand.
type facts struct {
	app    *v1beta1.Application
	latest *revision.Revision
	behind []Moved
	// newRun says why the controller will start a run of the latest revision, if it will.
	newRun revision.StartReason
}

// state returns the state and, unless that is Ready, its cause.
func (f facts) state() (State, string) {
	current, run := &f.app.Status, f.app.Status.Workflow
	ready, parsed := current.Conditions.Get(v1beta1.ConditionReady), current.Conditions.Get(v1beta1.ConditionParsed)
	switch awaited := f.awaited(); {
	case !f.app.DeletionTimestamp.IsZero():
		if current.Phase != v1beta1.PhaseDeleting {
			ready.Message = ""
		}
		return Deleting, cmp.Or(Hold(f.app), ready.Message, "the Application is being deleted")
	case current.ObservedGeneration != f.app.Generation:
		return Pending, cmp.Or(Hold(f.app), fmt.Sprintf("the controller has not taken up generation %d", f.app.Generation))
	case repair.HoldsRuns(f.app):
		return Terminated, status.WithDegradation(status.DescribeInstantRollback(current), current)
	case parsed.Status == corev1.ConditionFalse:
		return Invalid, parsed.Message
	case ready.Status == corev1.ConditionFalse && ready.Reason == v1beta1.ReasonReconcileError:
		return Progressing, ready.Message
	case ready.Reason == v1beta1.ReasonProgressing && failedCheck(f.app) != "":
		return Progressing, failedCheck(f.app)
	case run != nil && current.Phase == v1beta1.PhaseGeneratingPolicy && awaited == "" && ready.Reason == v1beta1.ReasonProgressing:
		return Progressing, ready.Message // a window holds the objects of a policy, before any step
	case awaited != "":
		return Pending, cmp.Or(Hold(f.app), "the controller has not taken up "+awaited)
	case !run.Finished && run.Suspend:
		return Suspended, status.WithDegradation(status.DescribeSuspension(run), current)
	case !run.Finished:
		return Progressing, status.WithDegradation(cmp.Or(Hold(f.app), status.DescribeObstacle(current), "the workflow is running"), current)
	case run.Phase == v1beta1.WorkflowTerminated:
		return Terminated, status.WithDegradation(cmp.Or(status.DescribeInstantRollback(current), "the workflow was terminated"), current)
	case !workflow.Succeeded(run):
		return Failed, status.WithDegradation(status.DescribeFailure(current), current)
	case current.Phase == v1beta1.PhaseUnhealthy:
		return Unhealthy, cmp.Or(status.DescribeObstacle(current), ready.Message)
	case current.Phase != v1beta1.PhaseRunning || ready.Status != corev1.ConditionTrue:
		return Progressing, cmp.Or(ready.Message, "the Application is not ready")
	}
	if held := current.Conditions.Get(v1beta1.ConditionSpecHeld); f.latest == nil && held.Status == corev1.ConditionTrue {
		return Unpublished, held.Message // the controller has read the revision, even if this user may not
	}
	if version := status.HoldingVersion(f.app, f.latest); version != "" {
		return Unpublished, status.DescribeHeldSpec(version)
	}
	return Ready, ""
}

// failedCheck says which hook or operator has not let the Application through, or is empty.
func failedCheck(app *v1beta1.Application) string {
	for _, name := range []v1beta1.ConditionType{v1beta1.ConditionHooksPassed, v1beta1.ConditionOperatorsReady} {
		if condition := app.Status.Conditions.Get(name); condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	return ""
}

// Staleness says why the run in status is about to be replaced, or is empty. It goes by the Application alone.
func Staleness(app *v1beta1.Application) string {
	if state, cause := (facts{app: app, newRun: whyNewRunByStatus(app)}).state(); state == Pending {
		return cause
	}
	return ""
}

// whyNewRunByStatus is Inspector.WhyNewRun without the revision, so it takes the values of charts to be unchanged.
func whyNewRunByStatus(app *v1beta1.Application) revision.StartReason {
	latest := cmp.Or(app.Status.LatestRevision, &v1beta1.RevisionReference{})
	wanted, _ := revision.WantedRun(app, latest.Name, revision.ChartValues{ // neither fails it
		Suffix: func() (string, error) { return "", errors.ErrUnsupported },
		Keyed:  func(suffix string) (string, error) { return suffix, nil },
	})
	return revision.WhyNewRun(&app.Status, *latest, wanted, isRestartDue(app))
}

// awaited names what asks for a run that status does not show yet. None of these changes the generation.
func (f facts) awaited() string {
	version := f.app.Annotations[oam.AnnotationPublishVersion]
	otherVersion := f.latest != nil && f.latest.PublishVersion() != version
	moved, followed := Followed(f.behind, f.app)
	switch {
	case f.newRun == revision.StartRequested:
		return string(f.newRun)
	case f.newRun == revision.StartPublishVersion, otherVersion && version != "":
		return fmt.Sprintf("publishVersion %q", version)
	case otherVersion:
		return string(revision.StartUnpublished)
	case followed && f.newRun != revision.StartUnpublished:
		return "the change of " + moved.String()
	default:
		return string(f.newRun)
	}
}

// isRestartDue ignores a period, under which a restart is always ahead.
func isRestartDue(app *v1beta1.Application) bool {
	soon := time.Now().Add(2 * time.Second) // a restart is put at least a second after the run's end
	restart, run := revision.PlanRestart(app, soon), app.Status.Workflow
	return run != nil && run.Finished && !restart.Periodic && (restart.Due || restart.ConsumesAnnotation && !restart.At.After(soon))
}

// Hold says why the controller leaves an Application alone, or is empty.
func Hold(app *v1beta1.Application) string {
	switch {
	case app.Labels[oam.LabelPause] == "true":
		return "the Application is paused by the label " + oam.LabelPause
	case app.Annotations[oam.AnnotationControllerVersion] == "Disabled":
		return "the Application is frozen by the annotation " + oam.AnnotationControllerVersion
	}
	return ""
}
