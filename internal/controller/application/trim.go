package application

import (
	"cmp"
	"context"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// trimHistory holds revisions and trackers to the limit while no run succeeds, whether runs fail, wait or cannot start.
// It does so once after each new revision or run, so taking over from another controller deletes nothing.
func (r *route) trimHistory(ctx, maintenance context.Context, a *activeRun, blocked *blockedError) error {
	if blocked == nil && workflow.Succeeded(r.app.Status.Workflow) {
		r.memory.historyGrew = false // recordOutcome and prune see to it
	}
	if !r.memory.historyGrew || a.overtaken {
		return nil
	}
	history, err := r.store.list(ctx)
	if err != nil {
		return err
	}
	if !a.target().IsRollback() { // a rollback prunes them
		if err := a.delivery.Recorder.TrimTrackers(maintenance, history, a.revisionLimit()); err != nil {
			return err
		}
	}
	surplusBeside := func(status *v1beta1.ApplicationStatus) []*v1beta1.ApplicationRevision {
		var inStatus string
		if latest := status.LatestRevision; latest != nil {
			inStatus = latest.Name
		}
		return prune.SurplusRevisions(a.delivery.Inventory(), history, a.revisionLimit(), inStatus)
	}
	surplus := surplusBeside(r.stored)
	// The revision that the stored status names can go only once the new status has replaced that.
	awaitsStatus := len(surplusBeside(&r.app.Status)) > len(surplus)
	if awaitsStatus {
		r.waits.RequeueNow()
	}
	err = r.store.delete(ctx, surplus)
	r.memory.historyGrew = err != nil || awaitsStatus
	return err
}

func (a *activeRun) revisionLimit() int {
	return *cmp.Or(a.target().Rules().RevisionLimit, &a.options.RevisionLimit)
}
