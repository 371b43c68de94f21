package audit

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// maxStepsNamed keeps the record small.
const maxStepsNamed = 5

// OfStatusWrite says what someone other than the controller has done by a write to status. It goes by the change alone, so it holds
// for any command line. found is false if the write changes nothing that steers delivery.
func OfStatusWrite(old, recent *v1beta1.ApplicationStatus) (claim Claim, found bool) {
	before, after := old.Workflow, recent.Workflow
	request, isInstant := repair.InstantIn(recent)
	earlierRequest, _ := repair.InstantIn(old)
	switch {
	case isInstant && !equality.Semantic.DeepEqual(request, earlierRequest):
		return Claim{Verb: RolledBack, Detail: request.String() + ", at once"}, true
	case after == nil && recent.LatestRevision != nil && (!equality.Semantic.DeepEqual(old.LatestRevision, recent.LatestRevision) || isRequested(recent) && !isRequested(old)):
		return Claim{Verb: RolledBack, Detail: "to " + recent.LatestRevision.Name}, true
	case after == nil && before != nil:
		return Claim{Verb: Restarted, Detail: "the workflow"}, true
	case before != nil && !equality.Semantic.DeepEqual(before, after):
		return ofRun(before, after), true
	}
	steers := !equality.Semantic.DeepEqual(before, after) || !equality.Semantic.DeepEqual(waves.Entry.In(old), waves.Entry.In(recent))
	return Claim{Verb: EditedStatus, Detail: "the workflow's status"}, steers
}

func isRequested(status *v1beta1.ApplicationStatus) bool {
	return status.Conditions.Get(v1beta1.ConditionRollbackRequested).Status == corev1.ConditionTrue
}

func ofRun(before, after *v1beta1.WorkflowStatus) Claim {
	states := workflow.States(after)
	var approved []string
	hasForgotten := false
	for name, state := range workflow.States(before) {
		now, kept := states[name]
		hasForgotten = hasForgotten || !kept
		waited := state.Phase == v1beta1.StepSuspending && state.Reason == v1beta1.StepReasonSuspend
		if waited && (now.Phase == v1beta1.StepRunning || now.Phase == v1beta1.StepSucceeded) {
			approved = append(approved, name)
		}
	}
	slices.Sort(approved)
	switch {
	case len(approved) > 0:
		return Claim{Verb: Approved, Detail: "step " + strings.Join(approved[:min(len(approved), maxStepsNamed)], ", ")}
	case hasForgotten:
		return Claim{Verb: Restarted, Detail: "the workflow from a step"}
	case after.Terminated && (!before.Terminated || before.Suspend && !after.Suspend):
		return Claim{Verb: Terminated, Detail: "the workflow"}
	case after.Suspend && (!before.Suspend || workflow.IsSuspendedByHand(after) && !workflow.IsSuspendedByHand(before)):
		return Claim{Verb: Suspended, Detail: "the workflow"}
	case before.Suspend && !after.Suspend:
		return Claim{Verb: Resumed, Detail: "the workflow"}
	default:
		return Claim{Verb: EditedStatus, Detail: "the workflow's status"}
	}
}

// Declare records in app's status what its changes since old do, under a name that the writer gives itself. Admission, where there is
// any, replaces that by a signed act.
func Declare(old *v1beta1.ApplicationStatus, app *v1beta1.Application, user string, now time.Time) {
	if claim, found := OfStatusWrite(old, &app.Status); found {
		claim.Generation = app.Generation
		Entry.Set(&app.Status, Entry.In(old).With(Act{Claim: claim.Stamp(user, now)}))
	}
}
