package application

import (
	"cmp"
	"context"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/revision"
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
	limit, isKnown := a.revisionLimit()
	if !isKnown {
		return nil
	}
	limit = max(limit, a.limitOfLastSuccess(history)) // an edit that has not run well may be a mistake
	if !a.target().IsRollback() {                     // a rollback prunes them
		if err := a.delivery.Recorder.TrimTrackers(maintenance, history, limit); err != nil {
			return err
		}
	}
	surplusBeside := func(status *v1beta1.ApplicationStatus) []*v1beta1.ApplicationRevision {
		var inStatus string
		if latest := status.LatestRevision; latest != nil {
			inStatus = latest.Name
		}
		return prune.SurplusRevisions(a.delivery.Inventory(), history, limit, inStatus)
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

// revisionLimit is not known while a policy has a mistake, since that may be in the limit's name.
func (a *activeRun) revisionLimit() (limit int, isKnown bool) {
	return a.limitIn(a.target().Rules()), prune.CheckPolicies(a.target().ProtectingRules()...) == nil
}

// limitOfLastSuccess returns 0 if no revision has succeeded.
func (a *activeRun) limitOfLastSuccess(history revision.History) int {
	var last string
	for _, stored := range history.Stored {
		if stored.Status.Succeeded && (last == "" || revision.Number(stored.Name) > revision.Number(last)) {
			last = stored.Name
		}
	}
	good, _ := history.Open(last)
	if good == nil {
		return 0
	}
	rules, _ := policy.RulesOf(good.Snapshot.Application.Spec.Policies, nil)
	return a.limitIn(rules)
}

func (a *activeRun) limitIn(rules *policy.Rules) int {
	return *cmp.Or(rules.RevisionLimit, &a.options.RevisionLimit)
}
