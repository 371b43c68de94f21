package application

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// rollBack returns the last good run in place of a failed one, if the policy asks for that. The good run's tracker
// becomes the current one, so repair restores its objects, and pruning removes what only the failed run made.
func (r *route) rollBack(ctx context.Context, failed *activeRun) (*activeRun, error) {
	if request, found := repair.InstantIn(&r.app.Status); found {
		return r.rollBackNow(ctx, failed, request)
	}
	if !failed.hasUsableRevision() {
		return failed, nil
	}
	if !repair.WantsRollback(failed.target()) {
		r.app.Status.Conditions.Remove(v1beta1.ConditionRolledBack)
		return failed, nil
	}
	history, err := r.store.list(ctx)
	if err != nil {
		return nil, err
	}
	hasBegun := revision.IsRolledBack(r.stored)
	var moves []extensions.StateMove
	if !hasBegun {
		moves, err = r.operators.moves(ctx, failed.trackers.All())
		if err != nil {
			return nil, err
		}
	}
	plan := repair.PlanRollback(failed.delivery.Inventory(), history, moves)
	r.setRolledBack(plan.Condition)
	if plan.To == nil {
		return failed, nil
	}
	if !hasBegun {
		// Status comes first: a run that seemed unfinished would go on to record its objects in the good run's tracker.
		r.event(corev1.EventTypeWarning, "RolledBack", status.Shorten(plan.Condition.Message))
		r.waits.RequeueNow()
		return failed, nil
	}

	good, err := history.Open(plan.To.Revision())
	if err != nil {
		return nil, err
	}
	if err := r.store.recordRun(ctx, failed.delivery, failed.trackers, r.app.Status.Workflow); err != nil {
		return nil, err
	}
	if err := failed.trackers.Promote(ctx, failed.target().Run, plan.To); err != nil {
		return nil, err
	}
	return r.newRun(ctx, failed.delivery.For(failed.target().RolledBackTo(good)), failed.trackers, false), nil
}

// isRollback reports whether mizzen rollback has asked for the run.
func (a *activeRun) isRollback() bool {
	return a.delivery.Inventory().Annotation(inventory.AnnotationRollback) != ""
}

// endRollback takes the mark off such a run once it has succeeded, so that a cluster which joins later gets its Jobs.
func (a *activeRun) endRollback(ctx context.Context) error {
	if !workflow.Succeeded(a.app.Status.Workflow) || !a.isRollback() {
		return nil
	}
	return a.trackers.Annotate(ctx, a.target().Run, inventory.AnnotationRollback, "")
}
