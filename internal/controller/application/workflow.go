package application

import (
	"cmp"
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
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// runWorkflow starts the run if need be, and takes it as far as it can go.
func (r *route) runWorkflow(ctx context.Context, a *activeRun) *stageError {
	a.continueForNewClusters()
	run := r.app.Status.Workflow
	switch {
	case run != nil && run.Finished && (lacksAuthor(ctx) || !workflow.Succeeded(run)):
		return nil
	case run != nil && run.Finished:
		return failedAt(status.StagePolicy, a.delivery.ApplyPolicies(ctx))
	case lacksAuthor(ctx) && run != nil && run.Suspend:
		return failedAt(status.StageSuspended, r.identity.requireAuthor(ctx))
	case lacksAuthor(ctx):
		return failedAt(status.StageRun, r.identity.requireAuthor(ctx))
	}

	run, err := a.start(ctx)
	if isSlow(err) {
		run.Message = status.Shorten(err.Error())
		return nil
	}
	if err != nil {
		return failedAt(status.StageRun, err)
	}
	if !run.Finished {
		blocked := failedAt(status.StagePolicy, a.delivery.ApplyPolicies(ctx))
		if blocked == nil {
			steps := newExecutor(ctx, a, stepController{r.scope, r.operators, a.delivery})
			r.waits.Until(a.plan.Advance(run, r.now, steps))
			if steps.err != nil {
				return failedAt(status.StageRun, steps.err)
			}
		}
		a.enforceDeadline(run, blocked.cause())
		if !run.Finished {
			return blocked
		}
	}
	// A cluster may have come while the run was under way, and pruning is next.
	a.continueForNewClusters()
	if run.Finished {
		a.announceEnd(run)
	} else {
		r.waits.Until(time.Now())
	}
	return nil
}

// start puts a new run into status if that has none. Until its first step, it aborts a run that is bound to fail.
func (a *activeRun) start(ctx context.Context) (*v1beta1.WorkflowStatus, error) {
	target, isNew := a.target(), a.app.Status.Workflow == nil
	if isNew {
		var mark string
		if repair.IsRollbackRun(a.delivery.Inventory(), a.stored) {
			mark = "true"
		}
		a.app.Status.Workflow = a.plan.Start(target.Run.Key(), a.now)
		if err := a.trackers.Annotate(ctx, target.Run, inventory.AnnotationRollback, mark); err != nil {
			a.app.Status.Workflow = nil
			return nil, err
		}
		metrics.RunsStarted.Inc()
	}
	run := a.app.Status.Workflow
	if t := a.delivery.Inventory().Current; target.Revision.HasSucceeded() && (t == nil || len(t.Entries) == 0) {
		// The revision is used again, and no rollback may take its new tracker for the one that succeeded.
		if err := a.store.recordRun(ctx, a.delivery, run); err != nil {
			return run, err
		}
	}
	if err := a.delivery.Recorder.RecordAbsentClusters(ctx, isNew); err != nil {
		return run, err
	}
	if a.planErr != nil {
		a.plan.Abort(run, a.now, "", a.planErr.Error())
	} else if len(run.Steps) == 0 {
		return run, a.preflight(ctx, run)
	}
	return run, nil
}

// preflight does what admission would, since nothing says that it has, and renders what the run is sure to deliver.
func (a *activeRun) preflight(ctx context.Context, run *v1beta1.WorkflowStatus) error {
	if mistakes := validate.Run(a.target().Revision.Snapshot, a.plan, a.options.DeprecatedPolicySpec); len(mistakes) > 0 {
		message := mistakes[0].Error()
		if mistakes[0].Step != "" {
			message = mistakes[0].InStep()
		}
		a.plan.Abort(run, a.now, mistakes[0].Step, status.Shorten(message))
		return nil
	}
	err := a.delivery.Preflight(ctx, a.placements.Renderable(a.placements.Certain()), a.plan.IsDefault)
	invalid, isInvalid := errors.AsType[*render.InvalidError](err)
	// A misspelt property goes first, since it is often why another is missing.
	if refused, _ := a.propertyFindings().Split(a.options.Properties); len(refused) > 0 && (err == nil || isInvalid && invalid.Incomplete) {
		invalid, isInvalid = refused[0], true
	}
	if !isInvalid {
		return err
	}
	a.plan.Abort(run, a.now, a.placements.StepOf(invalid.Component), status.Shorten(invalid.Error()))
	return nil
}

// enforceDeadline fails a run that has had its time. It comes after the steps, so that they have had a last look.
// obstacle is what has kept them from that, if anything.
func (a *activeRun) enforceDeadline(run *v1beta1.WorkflowStatus, obstacle error) {
	limit := a.target().Rules().Release.Deadline
	if limit == 0 || run.Finished {
		return
	}
	// The start is stored in whole seconds, so the run gets the benefit of the doubt.
	if deadline := run.StartTime.Add(limit + time.Second); time.Now().Before(deadline) {
		a.waits.Until(deadline)
		return
	}
	message := fmt.Sprintf("the run exceeded its deadline of %s", limit)
	if obstacle != nil {
		message = status.Shorten(message + ": " + obstacle.Error())
	}
	a.plan.Expire(run, a.now, message)
}

func (a *activeRun) announceEnd(run *v1beta1.WorkflowStatus) {
	a.memory.run.retries = nil
	if _, asked := a.app.Annotations[oam.AnnotationRestartWorkflow]; asked || a.app.Status.WorkflowRestartScheduledAt != nil {
		a.waits.Until(time.Now()) // a restart is counted from the run's end
	}
	metrics.Since(metrics.Runs.WithLabelValues(string(run.Phase)), run.StartTime.Time)
	if workflow.Succeeded(run) {
		a.event(corev1.EventTypeNormal, "Deployed", fmt.Sprintf("Revision %s is deployed and healthy", a.target().Run.Revision))
	} else if run.Phase == v1beta1.WorkflowFailed {
		a.event(corev1.EventTypeWarning, "FailedWorkflow", run.Message)
	}
}

// recordOutcome stores in the revision how its run has ended. After a success it deletes the revisions that are over the limit.
func (r *route) recordOutcome(ctx context.Context, a *activeRun) error {
	run, target := r.app.Status.Workflow, a.target()
	if !run.Finished || target.IsRollback() {
		return nil
	}
	if err := r.store.recordRun(ctx, a.delivery, run); err != nil || !workflow.Succeeded(run) {
		return err
	}
	history, err := r.store.list(ctx)
	if err != nil {
		return err
	}
	limit := *cmp.Or(target.Rules().RevisionLimit, &r.options.RevisionLimit)
	return r.store.delete(ctx, revision.Surplus(history.Stored, target.Revision.Ref.Name, limit))
}
