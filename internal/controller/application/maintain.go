package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/restore"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

const (
	// deletionPoll is how often objects that are being deleted are looked at, at first, where no watch tells of their end.
	deletionPoll = 3 * time.Second
	// diagnosisDelay is how long an Application is unready before its pods are looked at. Most are ready sooner, and cost no such request.
	diagnosisDelay = 5 * time.Second
)

// restoreRecords writes again what someone has removed of the run's trackers and companions.
func (a *activeRun) restoreRecords(ctx context.Context) error {
	if !a.hasUsableRevision() || revision.IsRolledBack(&a.app.Status) {
		return nil
	}
	if lacksAuthor(ctx) {
		return a.identity.addRenewalHint(a.delivery.Recorder.KeepTrackers(ctx))
	}
	return a.delivery.Recorder.Restore(ctx, func() []render.Instance {
		if applied := a.reproducible(); len(applied) > 0 && a.isPredictable() && a.identity.mayRender(ctx, a.target().Revision) {
			return applied
		}
		return nil
	})
}

// refresh keeps the objects of PostDispatch traits in step with their workloads after the run.
func (a *activeRun) refresh(ctx context.Context) error {
	isAfterRun := workflow.Succeeded(a.stored.Workflow) && workflow.Succeeded(a.app.Status.Workflow)
	if !isAfterRun || !a.hasUsableRevision() || !repair.Refreshes(a.target(), a.options.ApplyOnce) || !a.identity.mayRender(ctx, a.target().Revision) {
		return nil
	}
	if err := a.delivery.Refresh(ctx, a.reproducible()); !isStillEvaluating(err) {
		return err
	}
	return nil
}

// repair undoes drift, unless it waits for its timer.
func (a *activeRun) repair(ctx context.Context) error {
	rollingBack := repair.IsRollingBack(a.delivery.Inventory())
	if slices.ContainsFunc(a.unsupported, support.Finding.IsInPolicy) { // the policy may say that drift is to stay
		if rollingBack { // without an error, pruning would take the objects for restored
			return fmt.Errorf("revision %s cannot be restored: %w", a.target().Revision.Ref.Name, support.AsError(a.unsupported))
		}
		return nil
	}
	if _, isInstant := repair.InstantIn(&a.app.Status); rollingBack && !isInstant && a.target().OmitsManifests() && a.isPredictable() {
		if err := support.AsError(a.unsupported); err != nil {
			return fmt.Errorf("revision %s has no recorded manifests, and cannot be rendered again: %w", a.target().Revision.Ref.Name, err)
		}
		if !a.identity.mayRender(ctx, a.target().Revision) {
			return fmt.Errorf("revision %s has no recorded manifests, and is not rendered again because the present author did not write it; "+
				"roll back to it with mizzen rollback", a.target().Revision.Ref.Name)
		}
		if err := a.delivery.Reapply(ctx, a.reproducible()); err != nil {
			return err
		}
	}
	delivery, err := a.serving(ctx)
	if err != nil {
		return err
	}
	objects, now := repair.Plan(delivery.Inventory(), repair.Options{ApplyOnce: a.options.ApplyOnce, Overtaken: a.overtaken}), time.Now()
	if a.target().IsPartialRollback() { // an error would hold up the pruning on the other clusters, and health shows the outage
		objects = slices.DeleteFunc(objects, func(o repair.Object) bool { return a.outageOf(ctx, inventory.KeyOf(o.Entry).Cluster) != nil })
	}
	if len(objects) == 0 {
		return nil
	}
	if a.options.RepairOnTimer && !rollingBack {
		if now.Before(a.memory.nextRepair) {
			a.waits.RequeueAt(a.memory.nextRepair)
			return nil
		}
		a.memory.nextRepair = now.Add(a.resyncPeriod())
	}
	repaired, err := delivery.Repair(ctx, objects, &a.memory.repairs, a.resyncPeriod())
	if err != nil {
		a.memory.nextRepair = time.Time{}
	}
	if repaired && !a.target().HasFinished() {
		a.waits.RequeueAt(now) // our own write wakes nobody, and a step may have been waiting for it
	}
	return err
}

// serving returns the delivery whose policies repair follows. A rollback that has not begun has put another revision into status.
func (a *activeRun) serving(ctx context.Context) (*deliver.Delivery, error) {
	newest := restore.Newest(a.trackers.All())
	if a.app.Status.Workflow != nil || newest == nil || newest.Revision() == a.target().Run.Revision {
		return a.delivery, nil
	}
	history, err := a.store.list(ctx)
	if err != nil {
		return nil, err
	}
	delivered, _ := history.Open(newest.Revision()) // without it, nothing is repaired
	return a.delivery.For(revision.NewTarget(a.app, delivered, revision.Run{Revision: newest.Revision()}, a.options.SingleStage)), nil
}

// updateRecords stores the Application's generation and the Jobs' results in the tracker. It then copies the tracker's objects
// to status.appliedResources.
func (a *activeRun) updateRecords(ctx context.Context) error {
	if err := a.trackers.Align(ctx, a.target().Run); err != nil {
		return err
	}
	if err := a.delivery.Recorder.RecordJobs(ctx); err != nil {
		return err
	}
	if inv := a.delivery.Inventory(); inv.Current != nil && a.target().Revision != nil {
		a.app.Status.AppliedResources = inv.AppliedResources()
	}
	return nil
}

// checkHealth returns the health of all that is serving. Where that cannot be checked, it is what status has.
func (a *activeRun) checkHealth(ctx context.Context) deliver.Services {
	if !a.hasUsableRevision() || a.hasHandedOverHealth() {
		return deliver.Services{List: a.app.Status.Services}
	}
	services := a.delivery.Services(ctx, a.placements.Renderable(a.applied()), func(name string) (*revision.Revision, []render.Instance) {
		return a.earlierRun(ctx, name)
	})
	if a.waits.NeedsPolling() && slices.ContainsFunc(services.List, func(service v1beta1.ComponentStatus) bool { return !service.Healthy }) {
		a.waits.RequeueAt(time.Now().Add(a.options.MaxWaitBackoff))
	}
	if services.Undiagnosed {
		a.waits.RequeueAt(a.diagnosisTime())
	}
	return services
}

// hasHandedOverHealth reports whether a policy manages health. After a successful run, status then stays as the run left it.
func (a *activeRun) hasHandedOverHealth() bool {
	stored, run := a.stored.Workflow, a.app.Status.Workflow
	return workflow.Succeeded(stored) && workflow.Succeeded(run) && stored.AppRevision == run.AppRevision && a.target().HandsOverHealth()
}

func (s *scope) diagnosisTime() time.Time {
	if ready := s.stored.Conditions.Get(v1beta1.ConditionReady); ready.Status == corev1.ConditionFalse {
		return ready.LastTransitionTime.Add(diagnosisDelay)
	}
	return s.now.Add(diagnosisDelay)
}

// pruned is how far the removal of objects has got.
type pruned struct {
	deleting     []live.Ref
	needsPolling bool
	// held is nil if it is not known what waits for a person.
	held *status.Held
	err  error
}

// prune removes what a finished run, or a rollback that has restored every object, no longer wants.
func (r *route) prune(ctx context.Context, a *activeRun, repairErr error) pruned {
	remaining, err := a.delivery.Prune(ctx, prune.ScopeOf(a.target(), repairErr == nil), func(ctx context.Context) error {
		if err := r.operators.requireMovesDone(ctx, a.trackers.All()); err != nil {
			return err
		}
		return r.requireUnchanged(ctx)
	})
	if _, faulty := errors.AsType[*prune.PolicyError](err); faulty {
		return pruned{held: &status.Held{Mistake: err.Error()}}
	}
	result := pruned{deleting: remaining.Deleting, needsPolling: remaining.NeedsPolling, err: err}
	// vela-core skips a step whose condition it cannot evaluate. That step's objects may still be wanted.
	skipped := workflow.StepSkippedByError(a.target().Workflow())
	keptForSkippedStep := skipped != "" && workflow.Succeeded(a.target().Workflow()) && remaining.Serving > 0
	switch {
	case keptForSkippedStep && len(remaining.Unconfirmed) == 0:
		result.held = &status.Held{Mistake: fmt.Sprintf("Objects of earlier revisions are kept, because the condition of step %q could not be evaluated", skipped)}
	case err == nil || len(remaining.Unconfirmed) > 0: // after an error, an empty list does not say that nothing is held
		ofSteps := r.memory.run.unconfirmed(r.app.Status.Workflow)
		result.held = &status.Held{Unconfirmed: slices.Concat(remaining.Unconfirmed, prune.UnconfirmedIn(repairErr), ofSteps)}
	}
	return result
}

// migrateSecrets encrypts what Mizzen 0.1 stored in plain, and adds missing digests to the trackers. It runs once for each
// Application and process, and again after a failure. A failure holds up nothing else, since the plain copies still work.
func (r *route) migrateSecrets(ctx context.Context, a *activeRun) {
	if r.memory.migrated {
		return
	}
	history, err := r.store.list(ctx)
	// A run that needs no context leaves an earlier one's in place.
	runs := []*v1beta1.WorkflowStatus{r.app.Status.Workflow}
	for _, object := range history.Stored {
		runs = append(runs, object.Status.Workflow)
	}
	err = errors.Join(err, a.delivery.Recorder.MigrateCompanions(ctx))
	if i := slices.IndexFunc(runs, func(run *v1beta1.WorkflowStatus) bool { return run != nil && run.ContextBackend != nil }); i >= 0 {
		err = errors.Join(err, r.stepRunner(a.delivery, runs[i], nil).EncryptContext(ctx))
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(inOneLine(err), "Could not protect the stored copies of Secrets")
	}
	r.memory.migrated = err == nil
}
