package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/plan/revision"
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
	// Invalid means that no run can start until the spec or a definition is mended.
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

// facts is what a state is judged from. latest is nil if the revision is not at hand.
type facts struct {
	app    *v1beta1.Application
	latest *revision.Revision
	behind []Moved
	// valuesChanged is true if what a chart takes its values from has changed since the run began.
	valuesChanged bool
	now           time.Time
}

// judge returns the state and, unless that is Ready, its cause.
func (f facts) judge() (State, string) {
	status, run := &f.app.Status, f.app.Status.Workflow
	ready, parsed := status.Conditions.Get(v1beta1.ConditionReady), status.Conditions.Get(v1beta1.ConditionParsed)
	switch awaited := f.awaited(); {
	case !f.app.DeletionTimestamp.IsZero():
		if status.Phase != v1beta1.PhaseDeleting {
			ready.Message = ""
		}
		return Deleting, cmp.Or(Hold(f.app), ready.Message, "the Application is being deleted")
	case status.ObservedGeneration != f.app.Generation:
		return Pending, cmp.Or(Hold(f.app), fmt.Sprintf("the controller has not taken up generation %d", f.app.Generation))
	case parsed.Status == corev1.ConditionFalse:
		return Invalid, parsed.Message
	case ready.Status == corev1.ConditionFalse && ready.Reason == v1beta1.ReasonReconcileError:
		return Progressing, ready.Message
	case ready.Reason == v1beta1.ReasonProgressing && f.gate() != "":
		return Progressing, f.gate()
	case awaited != "":
		return Pending, cmp.Or(Hold(f.app), "the controller has not taken up "+awaited)
	case !run.Finished && run.Suspend:
		return Suspended, suspension(run)
	case !run.Finished:
		return Progressing, cmp.Or(Hold(f.app), f.obstacle(), run.Message, "the workflow is running")
	case run.Phase == v1beta1.WorkflowTerminated:
		return Terminated, "the workflow was terminated"
	case !workflow.Succeeded(run):
		if back := status.Conditions.Get(v1beta1.ConditionRolledBack); back.Status == corev1.ConditionTrue {
			return Failed, back.Message
		}
		return Failed, cmp.Or(run.Message, f.obstacle(), "the workflow failed")
	case status.Phase == v1beta1.PhaseUnhealthy:
		return Unhealthy, cmp.Or(f.obstacle(), ready.Message)
	case status.Phase != v1beta1.PhaseRunning || ready.Status != corev1.ConditionTrue:
		return Progressing, cmp.Or(ready.Message, "the Application is not ready")
	case f.latest != nil && f.latest.Freezes(f.app) && f.isEdited():
		return Unpublished, fmt.Sprintf("the spec has changed since publishVersion %q; change that to roll it out", f.latest.PublishVersion())
	}
	return Ready, ""
}

// gate says which hook or operator has not let the Application through, or is empty.
func (f facts) gate() string {
	for _, name := range []v1beta1.ConditionType{v1beta1.ConditionHooksPassed, v1beta1.ConditionOperatorsReady} {
		if condition := f.app.Status.Conditions.Get(name); condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	return ""
}

// Staleness says why the run in status is about to be replaced, or is empty. It goes by the Application alone.
func Staleness(app *v1beta1.Application) string {
	if state, cause := (facts{app: app, now: time.Now()}).judge(); state == Pending {
		return cause
	}
	return ""
}

// isEdited reports whether the spec is known not to be the latest revision's. Of one that policies rewrote, vela-core keeps no trace.
func (f facts) isEdited() bool {
	traceable := len(f.app.Status.AppliedApplicationPolicies) == 0 || revision.OriginOf(f.latest.Snapshot).Written != ""
	return traceable && !f.latest.WasMadeFrom(&f.app.Spec)
}

// awaited names what asks for a run that status does not show yet. None of these changes the generation.
func (f facts) awaited() string {
	run, version := f.app.Status.Workflow, f.app.Annotations[oam.AnnotationPublishVersion]
	otherVersion := f.latest != nil && f.latest.PublishVersion() != version
	moved, followed := Followed(f.behind, f.app)
	switch {
	case run == nil:
		return "the request for a new run"
	case version != "" && (run.AppRevision != version || otherVersion):
		return fmt.Sprintf("publishVersion %q", version)
	case version == "" && (!isRunOfLatest(&f.app.Status) || otherVersion):
		return "the removal of publishVersion"
	case followed:
		return "the change of " + moved.String()
	case f.valuesChanged:
		return "the change of a chart's values"
	case run.Finished && f.isRestartDue():
		return "the request to restart"
	}
	return ""
}

// isRunOfLatest allows for the endings that a run's key may have: a hash of Helm values, or one from old KubeVela releases.
func isRunOfLatest(status *v1beta1.ApplicationStatus) bool {
	if status.LatestRevision == nil {
		return false
	}
	ending, is := strings.CutPrefix(status.Workflow.AppRevision, status.LatestRevision.Name)
	return is && (ending == "" || strings.HasPrefix(ending, ":") || strings.HasPrefix(ending, helm.KeySeparator))
}

// isRestartDue ignores a period, under which a restart is always ahead.
func (f facts) isRestartDue() bool {
	// A restart is put at least a second after the run's end.
	soon := f.now.Add(2 * time.Second)
	request := f.app.Annotations[oam.AnnotationRestartWorkflow]
	if restart, err := workflow.ParseRestart(request); err == nil {
		at, _ := restart.Time(f.app.Status.Workflow, f.now)
		return request == "true" || restart.IsOnce() && at.Before(soon)
	}
	at := f.app.Status.WorkflowRestartScheduledAt
	return at != nil && at.Time.Before(soon)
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
