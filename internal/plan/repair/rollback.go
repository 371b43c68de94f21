package repair

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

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
		c.Message = fmt.Sprintf("%s has been released on cluster %s, and a rollback would lose it.", moves[0].StateObject, moves[0].From)
	default:
		c.Status, c.Reason = corev1.ConditionTrue, v1beta1.ReasonWorkflowFailed
		c.Message = fmt.Sprintf("Rolled back from %s to %s, because %s", inv.Target.Run.Revision, plan.To.Revision(), inv.Target.App.Status.Workflow.Message)
	}
	return plan
}

// IsRollbackRun reports whether a run that is starting returns to a revision that has served, as a command line's rollback asks.
// That names the revision in status and clears the run. stored is the status from before the run.
func IsRollbackRun(inv *inventory.Inventory, stored *v1beta1.ApplicationStatus) bool {
	r := inv.Target.Revision
	isRequested := stored.Workflow == nil && stored.LatestRevision != nil && stored.LatestRevision.Name == r.Ref.Name
	if isRequested && r.HasSucceeded() && (inv.Current == nil && inv.HasUnprunedRun() || revision.IsRolledBack(stored)) {
		return true
	}
	// It may have started before, and its status never been stored. Once it has ended, another run is a restart.
	hasEnded := r.Object != nil && r.Object.Status.Workflow != nil && r.Object.Status.Workflow.Finished && inv.Current != nil && len(inv.Current.Entries) > 0
	return inv.Annotation(inventory.AnnotationRollback) != "" && !hasEnded
}
