package application

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/validate"
	"mizzen.dev/mizzen/internal/plan/window"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// runWorkflow starts the run if need be, and takes it as far as it can go.
func (r *route) runWorkflow(ctx context.Context, a *activeRun) *blockedError {
	if err := a.endRollback(ctx); err != nil {
		return failedAt(status.AtRun, err)
	}
	a.continueForNewClusters()
	state := r.app.Status.Workflow
	switch {
	case state != nil && state.Finished && (lacksAuthor(ctx) || !workflow.Succeeded(state)):
		return nil // it has ended, and nothing more is rendered
	case state != nil && state.Finished:
		// It has succeeded. Only the objects of policies are kept up to date.
		return failedAt(status.AtPolicy, a.delivery.ApplyPolicies(ctx))
	// Without an author, no run starts or continues.
	case lacksAuthor(ctx) && state != nil && state.Suspend:
		return failedAt(status.AtSuspended, r.identity.requireAuthor(ctx))
	case lacksAuthor(ctx):
		return failedAt(status.AtRun, r.identity.requireAuthor(ctx))
	}

	state, err := a.start(ctx)
	if isStillEvaluating(err) {
		state.Message = status.Shorten(err.Error())
		return nil
	}
	if err != nil {
		return failedAt(status.AtRun, err)
	}
	if !state.Finished {
		blocked := failedAt(status.AtPolicy, a.delivery.ApplyPolicies(ctx))
		if blocked == nil {
			steps := newExecutor(ctx, a, stepController{r.scope, r.operators, a.delivery})
			windows := window.Entry.In(&r.app.Status)
			plan := a.plan.Pausing(func(start time.Time) time.Duration { return windows.PausedSince(start, r.now.Time) })
			if timeout := plan.Advance(state, r.now, steps); !windows.IsPaused() {
				r.waits.RequeueAt(timeout)
			}
			if steps.err != nil {
				return failedAt(status.AtRun, steps.err)
			}
		}
		a.enforceDeadline(state, blocked.cause())
		if !state.Finished {
			return blocked
		}
	}
	// A cluster may have come while the run was under way, and pruning is next. This may reopen the run.
	a.continueForNewClusters()
	if state.Finished {
		a.announceEnd(state)
	} else {
		r.waits.RequeueNow()
	}
	return nil
}

// start puts a new run into status if that has none. Until its first step, it aborts a run that is bound to fail.
func (a *activeRun) start(ctx context.Context) (*v1beta1.WorkflowStatus, error) {
	target, isNew := a.target(), a.app.Status.Workflow == nil
	if isNew {
		var mark string
		if repair.IsRollbackRun(a.stored, target.Run) {
			mark = "true"
		}
		a.app.Status.Workflow = a.plan.Start(target.Run.Key(), a.now)
		if err := a.trackers.Annotate(ctx, target.Run, inventory.AnnotationRollback, mark); err != nil {
			a.app.Status.Workflow = nil
			return nil, err
		}
		a.app.Status.Conditions.Remove(v1beta1.ConditionRollbackRequested)
		metrics.RunsStarted.Inc()
	}
	state := a.app.Status.Workflow
	if t := a.delivery.Inventory().Current; target.Revision.HasSucceeded() && (t == nil || len(t.Entries) == 0) {
		// The revision has succeeded before, but its tracker is new. This marks it, so that no rollback restores from it.
		if err := a.store.recordRun(ctx, a.delivery, a.trackers, state); err != nil {
			return state, err
		}
	}
	if err := a.delivery.Recorder.RecordAbsentClusters(ctx, isNew); err != nil {
		return state, err
	}
	if a.planErr != nil {
		a.plan.Abort(state, a.now, "", a.planErr.Error())
	} else if len(state.Steps) == 0 {
		return state, a.validateRun(ctx, state)
	}
	return state, nil
}

// validateRun repeats admission's checks, because the webhook may be off. It also renders the components that the run is sure to deliver.
func (a *activeRun) validateRun(ctx context.Context, state *v1beta1.WorkflowStatus) error {
	if mistakes := validate.Run(a.target().Revision.Snapshot, a.plan, a.options.DeprecatedPolicySpec); len(mistakes) > 0 {
		message := mistakes[0].Error()
		if mistakes[0].Step != "" {
			message = mistakes[0].InStep()
		}
		a.plan.Abort(state, a.now, mistakes[0].Step, status.Shorten(message))
		return nil
	}
	err := a.delivery.Preflight(ctx, a.placements.Renderable(a.placements.Certain()), a.plan.IsDefault)
	invalid, isInvalid := errors.AsType[*render.InvalidError](err)
	// A misspelt property goes first, since it is often why another is missing.
	missesProperty := isInvalid && invalid.Incomplete
	if refused, _ := a.propertyFindings().Split(a.options.Properties); len(refused) > 0 && (err == nil || missesProperty) {
		invalid, isInvalid = refused[0], true
	}
	if !isInvalid {
		return err
	}
	a.plan.Abort(state, a.now, a.placements.StepOf(invalid.Component), status.Shorten(invalid.Error()))
	return nil
}

// enforceDeadline fails a run that has had its time. It comes after the steps, so that they have had a last look.
// obstacle is what has kept them from that, if anything.
func (a *activeRun) enforceDeadline(state *v1beta1.WorkflowStatus, obstacle error) {
	limit := a.target().Rules().Release.Deadline
	if limit == 0 || state.Finished {
		return
	}
	// The start is stored in whole seconds, so the run gets the benefit of the doubt.
	windows, now := window.Entry.In(&a.app.Status), time.Now()
	if deadline := state.StartTime.Add(limit + time.Second + windows.PausedSince(state.StartTime.Time, now)); now.Before(deadline) {
		if !windows.IsPaused() {
			a.waits.RequeueAt(deadline)
		}
		return
	}
	message := fmt.Sprintf("the run exceeded its deadline of %s", limit)
	if obstacle != nil {
		message = status.Shorten(message + ": " + obstacle.Error())
	}
	a.plan.Expire(state, a.now, message)
}

func (a *activeRun) announceEnd(state *v1beta1.WorkflowStatus) {
	a.memory.run.retries = nil
	if _, asked := a.app.Annotations[oam.AnnotationRestartWorkflow]; asked || a.app.Status.WorkflowRestartScheduledAt != nil {
		a.waits.RequeueNow() // a restart is counted from the run's end
	}
	metrics.Since(metrics.Runs.WithLabelValues(string(state.Phase)), state.StartTime.Time)
	if workflow.Succeeded(state) {
		if a.isRollback() {
			a.waits.RequeueNow() // for endRollback, which needs this status to be stored
		}
		a.event(corev1.EventTypeNormal, "Deployed", fmt.Sprintf("Revision %s is deployed and healthy", a.target().Run.Revision))
	} else if state.Phase == v1beta1.WorkflowFailed {
		a.event(corev1.EventTypeWarning, "FailedWorkflow", state.Message)
	}
}

// recordOutcome stores in the revision how its run has ended. After a success it deletes the revisions that are over the limit.
func (r *route) recordOutcome(ctx context.Context, a *activeRun) error {
	state, target := r.app.Status.Workflow, a.target()
	if !state.Finished || target.IsRollback() {
		return nil
	}
	if err := r.store.recordRun(ctx, a.delivery, a.trackers, state); err != nil || !workflow.Succeeded(state) {
		return err
	}
	history, err := r.store.list(ctx)
	limit, isKnown := a.revisionLimit()
	if err != nil || !isKnown {
		return err
	}
	return r.store.delete(ctx, revision.Surplus(history.Stored, target.Revision.Ref.Name, limit))
}
