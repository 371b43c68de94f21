package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/process/metrics"
)

const (
	// deletionPoll is how often objects that are being deleted are looked at, should no watch tell of their end.
	deletionPoll   = 3 * time.Second
	diagnosisDelay = 5 * time.Second
)

// restoreRecords writes again what someone has removed of the run's records.
func (p *pass) restoreRecords(ctx context.Context) error {
	if !p.hasRevision() || p.overtaken || isRolledBack(&p.app.Status) {
		return nil
	}
	if lacksAuthor(ctx) {
		return p.withCure(p.delivery.KeepTrackers(ctx))
	}
	if !p.isPredictable() || !p.mayRender(ctx) {
		return p.delivery.Restore(ctx, nil)
	}
	return p.delivery.Restore(ctx, p.appliedUnits(true))
}

// alignRecords brings the run's tracker up to the Application's generation, and status up to the tracker.
func (p *pass) alignRecords(ctx context.Context) error {
	if err := p.delivery.Ledger.Align(ctx, p.delivery.Run); err != nil {
		return err
	}
	if applied, tracked := p.delivery.Applied(); tracked && p.hasRevision() {
		for i := range applied {
			if workflow.Succeeded(p.app.Status.Workflow) {
				applied[i].Creator = ""
			} else if applied[i].Creator == "" {
				applied[i].Creator = "workflow"
			}
		}
		p.app.Status.AppliedResources = applied
	}
	return nil
}

// hasRevision reports whether the revision of the run in status is at hand.
func (p *pass) hasRevision() bool { return p.delivery.Revision != nil }

func (p *pass) appliesOnce() bool { return p.options.ApplyOnce || p.delivery.Rules().AppliesOnce() }

func (p *pass) revisionLimit() int {
	if own := p.delivery.Rules().RevisionLimit; own != nil {
		return *own
	}
	return p.options.RevisionLimit
}

// refresh keeps the objects of PostDispatch traits in step with their workloads after the run.
func (p *pass) refresh(ctx context.Context) error {
	if !workflow.Succeeded(p.stored.Workflow) || !workflow.Succeeded(p.app.Status.Workflow) || !p.hasRevision() || p.overtaken || p.appliesOnce() {
		return nil
	}
	if !p.mayRender(ctx) {
		return nil
	}
	if err := p.delivery.Refresh(ctx, p.appliedUnits(true)); !isSlow(err) {
		return err
	}
	return nil
}

// repair undoes drift, unless it is turned off or waits for its timer.
func (p *pass) repair(ctx context.Context) error {
	run := p.app.Status.Workflow
	// Without the revision, the spec may not be the one whose policies the objects were delivered under.
	if run == nil || !p.hasRevision() && len(p.app.Spec.Policies) > 0 {
		return nil
	}
	turningBack := p.rolledBack && p.delivery.HasHistory()
	if turningBack && p.isPredictable() {
		if err := p.redeliver(ctx); err != nil {
			return err
		}
	}
	// A step that waits for an object that has been deleted would wait for ever. Under the policy the step sees to that
	// itself, and under the gate repair does.
	once := p.appliesOnce() && !turningBack
	if once && (run.Finished || p.delivery.Rules().AppliesOnce()) {
		return nil
	}
	now := time.Now()
	if p.options.RepairOnTimer && !turningBack {
		if now.Before(p.memory.nextRepair) {
			p.wakeAt(p.memory.nextRepair)
			return nil
		}
		p.memory.nextRepair = now.Add(p.resyncPeriod())
	}
	p.memory.disputes.MaxDelay = p.resyncPeriod()
	repaired, err := p.delivery.Repair(ctx, !once && !p.rolledBack && (!workflow.Succeeded(run) || p.overtaken || workflow.Undecided(run) != ""), &p.memory.disputes, now)
	if err != nil {
		p.memory.nextRepair = time.Time{}
	}
	if repaired && !run.Finished {
		p.wakeAt(now) // our own write wakes nobody, and a step may have been waiting for it
	}
	return err
}

// judge sets the health of each delivered component.
func (p *pass) judge(ctx context.Context) {
	defer metrics.Since(metrics.Stages.WithLabelValues("health"), time.Now())
	if !p.hasRevision() || p.overtaken || p.isHealthManaged() {
		return
	}
	services := p.delivery.Services(ctx, p.delivery.Delivered(p.appliedUnits(false)))
	for i := range services {
		services[i].Message = shorten(services[i].Message)
		for j, trait := range services[i].Traits {
			services[i].Traits[j].Message = shorten(trait.Message)
		}
		if !services[i].Healthy && p.delivery.Unwatched {
			p.wakeAt(time.Now().Add(p.options.MaxWaitBackoff))
		}
	}
	if p.app.Status.Services = services; p.delivery.Undiagnosed {
		p.wakeAt(p.diagnosisTime())
	}
}

// allowDiagnosis lets health look at pods once the Application has been unready for a while. Most are ready sooner,
// and cost no such request.
func (p *pass) allowDiagnosis() { p.delivery.Diagnose = !time.Now().Before(p.diagnosisTime()) }

func (p *pass) diagnosisTime() time.Time {
	if ready := p.stored.Conditions.Get(v1beta1.ConditionReady); ready.Status == corev1.ConditionFalse {
		return ready.LastTransitionTime.Add(diagnosisDelay)
	}
	return p.now.Add(diagnosisDelay)
}

// isHealthManaged reports whether a policy has taken over health now that the run has succeeded, which leaves all healthy.
func (p *pass) isHealthManaged() bool {
	stored, run := p.stored.Workflow, p.app.Status.Workflow
	if !workflow.Succeeded(stored) || !workflow.Succeeded(run) || stored.AppRevision != run.AppRevision {
		return false
	}
	snapshot := p.delivery.Revision.Snapshot
	return slices.ContainsFunc(snapshot.Application.Spec.Policies, func(policy v1beta1.ApplicationPolicy) bool {
		def := render.FindPolicy(&snapshot.Definitions, policy.Type)
		return def != nil && def.ManageHealthCheck
	})
}

// sweep collects what a finished run, or a rollback that has restored every object, no longer wants. It returns what is being deleted.
func (p *pass) sweep(ctx context.Context, repairErr error) ([]live.Ref, error) {
	defer metrics.Since(metrics.Stages.WithLabelValues("sweep"), time.Now())
	run := p.app.Status.Workflow
	complete := workflow.Succeeded(run) || p.rolledBack && repairErr == nil
	if !complete && (!run.Finished || run.Phase != v1beta1.WorkflowFailed || isRolledBack(&p.app.Status) || !p.delivery.Rules().ContinueOnFailure) {
		p.reportUnconfirmed(p.unconfirmedOutsidePruning(repairErr))
		return nil, nil
	}
	if p.rolledBack {
		run = p.delivery.Revision.Object.Status.Workflow
	}
	// A stored run may have skipped a step for an error in its condition, which does not say that the step's objects are unwanted.
	var undecided string
	if complete {
		undecided = workflow.Undecided(run)
	}
	left, err := p.delivery.Sweep(ctx, !complete || undecided != "", p.confirmSweep)
	if _, faulty := errors.AsType[*deliver.PolicyError](err); faulty {
		p.holdDeletion(err.Error())
		return nil, nil
	}
	if undecided != "" && left.Serving > 0 && len(left.Unconfirmed) == 0 {
		p.holdDeletion(fmt.Sprintf("Objects of earlier revisions are kept, because the condition of step %q could not be evaluated", undecided))
		return left.Deleting, err
	}
	// After an error, an empty list does not say that nothing is held.
	if err == nil || len(left.Unconfirmed) > 0 {
		p.reportUnconfirmed(append(left.Unconfirmed, p.unconfirmedOutsidePruning(repairErr)...))
	}
	return left.Deleting, err
}
