package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/delta"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// report works out the new status, and returns the errors for which the reconcile is to be retried. run is nil if there is none.
func (r *route) report(run *activeRun, done results) error {
	if isConflict(done.blocked.cause()) {
		return done.blocked.err
	}
	r.stopEarlyStatus()
	outcome := r.outcome(run, done)
	outcome.NewCause = done.services.HasCause && !r.memory.toldCause
	r.setStatus(status.Compute(r.app, r.stored, outcome, r.now))
	r.memory.toldCause = status.Degraded(&r.app.Status) != nil && (r.memory.toldCause || done.services.HasCause)
	return errors.Join(done.blocked.retryable(), done.recordsErr, done.repairErr, unlessInvalid(done.pruned.err))
}

func (r *route) outcome(run *activeRun, done results) status.Outcome {
	outcome := status.Outcome{
		Records: problemOf(done.recordsErr), Repair: problemOf(done.repairErr), Removal: r.removal(done.pruned), AwaitedOperator: r.operators.awaited,
		Violations: done.violations,
	}
	if done.blocked != nil {
		outcome.Blocked, outcome.At = problemOf(done.blocked.err), done.blocked.at
	}
	backingOff, recheck := r.memory.repairs.Describe(time.Now())
	r.waits.RequeueAt(recheck)
	if backingOff != "" && (done.repairErr == nil || isConflict(done.repairErr)) {
		outcome.Repair = &status.Problem{Message: backingOff}
	}
	if run == nil || !run.hasUsableRevision() {
		return outcome
	}
	outcome.Revision = &status.Revision{DroppedFields: done.services.DroppedFields, Charts: done.services.ChartWarnings}
	if !run.target().IsRollback() {
		outcome.Revision.HoldingVersion = status.HoldingVersion(r.app, run.target().Revision)
	}
	findings := run.propertyFindings()
	for _, ignored := range slices.Concat(findings.Misspelt, findings.Unknown) {
		outcome.Revision.UnknownProperties = append(outcome.Revision.UnknownProperties, ignored.Error())
	}
	return outcome
}

func (s *scope) removal(p pruned) status.Removal {
	if p.needsPolling {
		s.memory.pollingSince = cmp.Or(s.memory.pollingSince, time.Now())
		s.waits.RequeueAt(time.Now().Add(max(min(time.Since(s.memory.pollingSince)/2, s.options.MaxWaitBackoff), deletionPoll)))
	} else if len(p.deleting) == 0 && p.held != nil {
		s.memory.pollingSince = time.Time{}
	}
	return status.Removal{Deleting: p.deleting, Problem: problemOf(p.err), Held: p.held}
}

// setStatus makes a report's status the one that the reconcile will store.
func (s *scope) setStatus(report *status.Report) {
	s.app.Status, s.events = report.Status, append(s.events, report.Events...)
}

// finalSave is the reconcile's last write. If it fails after a step has had side effects, it still stores which steps are done,
// so that they do not run again.
func (s *scope) finalSave(ctx context.Context) error {
	if s.isGone {
		return nil
	}
	err := s.saveStatus(ctx)
	if s.hasSideEffects && apply.IsTransient(err) {
		return errors.Join(err, retry.OnError(retry.DefaultBackoff, apply.IsTransient, func() error { return s.mergeProgress(ctx) }))
	}
	return err
}

// saveStatus writes status if it changed. A status that is too large for the server is made smaller until it fits.
func (s *scope) saveStatus(ctx context.Context) error {
	s.stopEarlyStatus()
	if s.memory.statusSize.generation != s.app.Generation {
		s.memory.statusSize = statusSize{generation: s.app.Generation}
	}
	for truncation := &s.memory.statusSize.Size; !equality.Semantic.DeepEqual(s.stored, &s.app.Status); *truncation++ {
		saved := s.app.DeepCopy()
		status.Reduce(&saved.Status, *truncation)
		if *truncation != status.Whole && equality.Semantic.DeepEqual(s.stored, &saved.Status) {
			break
		}
		err := s.writeStatus(ctx, saved, s.stored, s.events)
		if err == nil {
			s.app.ResourceVersion, s.stored, s.events = saved.ResourceVersion, &saved.Status, nil
			for _, do := range s.onSaved {
				do()
			}
			s.onSaved = nil
		}
		if !apply.IsTooLarge(err) || *truncation == status.Smallest {
			return err
		}
	}
	return nil
}

// writeStatus fails on a stale resourceVersion. The command lines suspend and resume a run by writing status, and that must
// not be overwritten. stored is the status of app's version. It modifies app, and sends the events if it succeeds.
func (sh *shared) writeStatus(ctx context.Context, app *v1beta1.Application, stored *v1beta1.ApplicationStatus, events []status.Event) error {
	app.ManagedFields = nil // the server keeps its own
	change := delta.Change[*v1beta1.ApplicationStatus]{ResourceVersion: app.ResourceVersion, Path: "/status", Before: stored, After: &app.Status}
	if stored.Phase != "" { // otherwise there may be no status to patch
		change.Items = countItems(app)
	}
	err := sh.memories.write(app, func() error {
		return change.Write(
			func(patch client.Patch) error { return sh.client.Status().Patch(ctx, app, patch) },
			func() error { return sh.client.Status().Update(ctx, app) })
	})
	if err != nil {
		return fmt.Errorf("saving status: %w", staleIfGone(err))
	}
	app.ManagedFields = nil
	sh.applications.Wrote(app)
	if stored.Phase != app.Status.Phase {
		ctrl.LoggerFrom(ctx).Info("Phase changed", "from", stored.Phase, "to", app.Status.Phase)
	}
	for _, event := range events {
		sh.deliverer.Events.Event(app, event.Type, event.Reason, event.Message)
	}
	return nil
}

// countItems adds up the lengths of the lists that grow with an Application.
func countItems(app *v1beta1.Application) int {
	items := len(app.Spec.Components) + len(app.Status.Services) + len(app.Status.AppliedResources)
	if own := app.Spec.Workflow; own != nil {
		items += len(own.Steps)
	}
	if run := app.Status.Workflow; run != nil {
		for _, step := range run.Steps {
			items += 1 + len(step.SubSteps)
		}
	}
	return items
}

// mergeProgress stores the run's progress in the status that the server has now.
func (s *scope) mergeProgress(ctx context.Context) error {
	theirs := &v1beta1.Application{}
	if err := s.uncached.Get(ctx, s.key(), theirs); err != nil || theirs.UID != s.app.UID {
		return client.IgnoreNotFound(err)
	}
	if equality.Semantic.DeepEqual(&theirs.Status, s.stored) {
		s.app.Status.DeepCopyInto(&theirs.Status)
	} else {
		theirs.Status.Workflow = workflow.Merge(s.stored.Workflow, s.app.Status.Workflow, theirs.Status.Workflow).DeepCopy()
	}
	status.Reduce(&theirs.Status, s.memory.statusSize.Size)
	theirs.ManagedFields = nil
	if err := s.client.Status().Update(ctx, theirs); err != nil {
		return err
	}
	theirs.ManagedFields = nil
	s.applications.Wrote(theirs)
	return nil
}
