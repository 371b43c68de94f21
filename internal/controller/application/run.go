package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/deliver/steps/runner"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/validate"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// runInStatus returns the run that status describes, which need not be the one that the spec asks for.
func runInStatus(app *v1beta1.Application) tracker.Run {
	var run tracker.Run
	if latest := app.Status.LatestRevision; latest != nil {
		run.Revision = latest.Name
	}
	if status := app.Status.Workflow; status != nil &&
		(status.AppRevision == app.Annotations[oam.AnnotationPublishVersion] || !strings.HasPrefix(status.AppRevision, app.Name+"-v")) {
		run.PublishVersion = status.AppRevision
	}
	return run
}

func keyOf(run tracker.Run) string {
	if run.PublishVersion != "" {
		return run.PublishVersion
	}
	return run.Revision + run.ValuesSuffix
}

// isRunOf reports whether status belongs to run. Old KubeVela releases put a colon and a hash after the revision's name.
func isRunOf(status *v1beta1.WorkflowStatus, run tracker.Run) bool {
	return status != nil && (status.AppRevision == keyOf(run) || run.PublishVersion == "" && strings.HasPrefix(status.AppRevision, run.Revision+":"))
}

// follow moves the delivery to the chosen revision, and clears the way for a new run if status is of another.
func (p *pass) follow(ctx context.Context, chosen *revision.Revision) error {
	status := &p.app.Status
	run := tracker.Run{Revision: chosen.Ref.Name, PublishVersion: p.app.Annotations[oam.AnnotationPublishVersion]}
	if run.PublishVersion == "" {
		var err error
		if run.ValuesSuffix, err = p.suffixOfRun(ctx, chosen); err != nil {
			return err
		}
	}
	scheduled := status.WorkflowRestartScheduledAt
	restart, err := p.scheduleRestart(ctx)
	if err != nil {
		return err
	}
	// A run that was rolled back has lost its tracker, so it can only go on from its start.
	restart = restart || isRolledBack(status) && status.Workflow != nil && !status.Workflow.Finished
	// A publishVersion can spell the key of an earlier run.
	latest := status.LatestRevision
	isOther := latest != nil && latest.Name != chosen.Ref.Name && latest.RevisionHash != chosen.Ref.RevisionHash
	if restart || isOther || !isRunOf(status.Workflow, run) {
		if err = p.requireAuthor(ctx); err == nil {
			run.ValuesSuffix, err = helm.KeyedSuffix(ctx, p.options.Key, &chosen.Snapshot.Application, run.ValuesSuffix)
		}
		if err == nil {
			err = p.beforeRun(ctx, chosen, run)
		}
		if err != nil {
			status.WorkflowRestartScheduledAt = cmp.Or(status.WorkflowRestartScheduledAt, scheduled) // it is still due
			return err
		}
		// A repeat of a run that succeeded has taken nothing from its tracker, so cutting it short leaves the revision good.
		if old := status.Workflow; old != nil && !old.Finished && (!p.hasSucceededBefore() || p.delivery.HasHistory()) {
			superseded := old.DeepCopy()
			superseded.Phase, superseded.Terminated, superseded.Finished, superseded.EndTime = v1beta1.WorkflowTerminated, true, true, p.now
			if err := p.recordRun(ctx, p.delivery.Revision, superseded); err != nil {
				return err
			}
		}
		if err := p.delivery.Ledger.Begin(ctx, run); err != nil {
			return err
		}
		status.Workflow, status.Services, status.AppliedResources = nil, nil, nil
		status.Conditions.Remove(v1beta1.ConditionRolledBack)
		p.memory.retries, p.memory.followed, p.memory.run, p.memory.toldOfLoss = nil, nil, runner.Memory{}, false
	}
	status.LatestRevision = chosen.Ref.DeepCopy()
	p.delivery.Run, p.delivery.Revision = run, chosen
	return nil
}

// advance starts the run if need be, and takes it as far as it can go.
func (p *pass) advance(ctx context.Context) *blockage {
	if lacksAuthor(ctx) {
		return p.awaitAuthor(ctx)
	}
	status := &p.app.Status
	if p.followClusters(); status.Workflow != nil && status.Workflow.Finished {
		if !workflow.Succeeded(status.Workflow) {
			return nil
		}
		return p.applyPolicies(ctx)
	}
	plan, err := p.planOfRun()
	starting := status.Workflow == nil
	if starting {
		status.Workflow = plan.Start(keyOf(p.delivery.Run), p.now)
		metrics.RunsStarted.Inc()
	}
	run := status.Workflow
	if p.hasSucceededBefore() && p.delivery.Ledger.Current(p.delivery.Run) == nil {
		// The revision is used again, and no rollback may take its new tracker for the one that succeeded.
		if err := p.recordRun(ctx, p.delivery.Revision, run); err != nil {
			return blockedAt(stageRun, err)
		}
	}
	if err := p.delivery.RecordAbsentClusters(ctx, starting); err != nil {
		return blockedAt(stageRun, err)
	}
	if err != nil {
		plan.Abort(run, p.now, "", err.Error())
	} else if len(run.Steps) == 0 {
		if err := p.preflight(ctx, plan, run); isSlow(err) {
			run.Message = shorten(err.Error())
			return nil
		} else if err != nil {
			return blockedAt(stageRun, err)
		}
	}
	if !run.Finished {
		blocked := p.applyPolicies(ctx)
		if blocked == nil {
			steps := &executor{pass: p, ctx: ctx, run: p.runOf(run)}
			if p.wakeAt(plan.Advance(run, p.now, steps)); steps.err != nil {
				return blockedAt(stageRun, steps.err)
			}
		}
		if p.enforceDeadline(plan, run, blocked.cause()); blocked != nil && !run.Finished {
			return blocked
		}
	}
	if !run.Finished {
		return nil
	}
	// A cluster may have come while the run was under way, and the sweep is next.
	if p.followClusters(); run.Finished {
		p.finish(run)
	} else {
		p.wakeAt(time.Now())
	}
	return nil
}

func (p *pass) hasSucceededBefore() bool {
	return p.hasRevision() && p.delivery.Revision.Object != nil && p.delivery.Revision.Object.Status.Succeeded
}

// preflight aborts a run that is bound to fail.
func (p *pass) preflight(ctx context.Context, plan *workflow.Plan, run *v1beta1.WorkflowStatus) error {
	if mistakes := validate.Run(p.delivery.Revision.Snapshot, plan, p.options.DeprecatedPolicySpec); len(mistakes) > 0 {
		message := mistakes[0].Error()
		if mistakes[0].Step != "" {
			message = mistakes[0].InStep()
		}
		plan.Abort(run, p.now, mistakes[0].Step, shorten(message))
		return nil
	}
	units, stepOf := p.certainUnits(plan)
	warnings, err := p.delivery.Preflight(ctx, units, plan.IsDefault)
	if invalid, is := errors.AsType[*render.InvalidError](err); is {
		plan.Abort(run, p.now, stepOf[invalid.Component], shorten(invalid.Error()))
		return nil
	}
	if len(warnings) > 0 {
		p.announce(corev1.EventTypeWarning, "UnknownProperty", strings.Join(warnings, "; "))
	}
	return err
}

func (p *pass) applyPolicies(ctx context.Context) *blockage {
	return blockedAt(stagePolicy, p.delivery.DispatchPolicies(ctx))
}

// planOfRun returns a plan without steps, and why, if the run can only fail.
func (p *pass) planOfRun() (*workflow.Plan, error) {
	if p.plan != nil {
		return p.plan, p.planErr
	}
	defer metrics.Since(metrics.Plans, time.Now())
	snapshot, limits := p.delivery.Revision.Snapshot, p.options.Limits
	p.plan, p.planErr = workflow.Build(snapshot)
	if count := len(snapshot.Application.Spec.Components); count > limits.Components {
		p.plan, p.planErr = p.plan.Emptied(), fmt.Errorf("the Application has %d components, and the limit is %d (--max-components)", count, limits.Components)
	} else if count := len(p.plan.Steps); count > limits.Steps {
		p.plan, p.planErr = p.plan.Emptied(), fmt.Errorf("the workflow has %d steps, and the limit is %d (--max-steps)", count, limits.Steps)
	}
	p.plan.SuspendOnFailure = p.options.SuspendOnFailure
	return p.plan, p.planErr
}

func (p *pass) finish(run *v1beta1.WorkflowStatus) {
	p.memory.retries = nil
	if _, asked := p.app.Annotations[oam.AnnotationRestartWorkflow]; asked || p.app.Status.WorkflowRestartScheduledAt != nil {
		p.wakeAt(time.Now()) // a restart is counted from the run's end
	}
	metrics.Since(metrics.Runs.WithLabelValues(string(run.Phase)), run.StartTime.Time)
	if workflow.Succeeded(run) {
		p.announce(corev1.EventTypeNormal, "Deployed", fmt.Sprintf("Revision %s is deployed and healthy", p.delivery.Run.Revision))
	} else if run.Phase == v1beta1.WorkflowFailed {
		p.announce(corev1.EventTypeWarning, "FailedWorkflow", run.Message)
	}
}
