package repair

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Rollback is what to do about a failed run whose policy asks for a rollback.
type Rollback struct {
	// To is the tracker of the good run. It is nil if there is no rollback.
	To *inventory.Tracker
	// Condition is the condition RolledBack, without its time.
	Condition v1beta1.Condition
}

// WantsRollback reports whether the target's run has failed, and its policy asks for a rollback.
func WantsRollback(target *revision.Target) bool {
	return target.HasFinished() && target.App.Status.Workflow.Phase == v1beta1.WorkflowFailed && target.Rules().Release.Rollback
}

// PlanRollback chooses the run to return to. moves are those of an operator's state that the failed run has begun.
func PlanRollback(inv *inventory.Inventory, history revision.History, moves []extensions.StateMove) Rollback {
	plan := Rollback{To: inv.LastGood(history), Condition: v1beta1.Condition{Type: v1beta1.ConditionRolledBack, Status: corev1.ConditionFalse}}
	switch c := &plan.Condition; {
	case plan.To == nil:
		c.Reason, c.Message = v1beta1.ReasonNoGoodRevision, "No earlier revision that succeeded is still deployed."
	case len(moves) > 0:
		plan.To, c.Reason = nil, v1beta1.ReasonStateMoved
		c.Message = describeMove(moves[0])
	default:
		c.Status, c.Reason = corev1.ConditionTrue, v1beta1.ReasonWorkflowFailed
		c.Message = fmt.Sprintf("Rolled back from %s to %s, because %s", inv.Target.Run.Revision, plan.To.Revision(), inv.Target.App.Status.Workflow.Message)
	}
	return plan
}

func describeMove(move extensions.StateMove) string {
	return fmt.Sprintf("%s has been released on cluster %s, and a rollback would lose it.", move.StateObject, move.From)
}

// RequestRollback changes status so that the next run returns to an earlier revision.
func RequestRollback(status *v1beta1.ApplicationStatus, to *revision.Revision, now metav1.Time) {
	status.LatestRevision, status.Workflow = to.Ref.DeepCopy(), nil
	status.Conditions.Remove(v1beta1.ConditionRollbackRequested)
	if to.HasSucceeded() { // otherwise its Jobs may never have run
		status.Conditions.Set(v1beta1.Condition{
			Type: v1beta1.ConditionRollbackRequested, Status: corev1.ConditionTrue, Reason: v1beta1.ReasonRequested, LastTransitionTime: now,
		})
	}
}

// IsRollbackRun reports whether a run that is starting is the one that RequestRollback has asked for. stored is the status from before the run.
func IsRollbackRun(stored *v1beta1.ApplicationStatus, run revision.Run) bool {
	isRequested := stored.Conditions.Get(v1beta1.ConditionRollbackRequested).Status == corev1.ConditionTrue
	return isRequested && stored.Workflow == nil && stored.LatestRevision != nil && stored.LatestRevision.Name == run.Revision
}
