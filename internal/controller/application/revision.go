package application

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/restore"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/window"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// chooseRun finds or makes the revision that stands for the Application, and begins a run of it if one is needed.
// If that is blocked, it returns the run that status describes.
func (r *route) chooseRun(ctx context.Context, seen observed) (*activeRun, *blockedError) {
	defer metrics.Since(metrics.Stages.WithLabelValues("revision"), time.Now())
	delivery := seen.delivery
	if repair.HoldsRuns(r.app) {
		return r.newRun(ctx, delivery, seen.trackers, false), nil
	}
	repair.Rebase(r.app, false) // or it would hold again once a restart's annotation has been taken off
	chosen, blocked := r.chooseRevision(ctx, seen)
	if blocked == nil {
		if run, err := r.beginRun(ctx, seen, chosen); err != nil {
			blocked = failedAt(status.AtRun, err)
		} else {
			delivery = delivery.For(revision.NewTarget(r.app, chosen, run, r.options.SingleStage))
		}
	}
	statusIsBehind := blocked != nil && delivery.Inventory().IsOvertaken()
	return r.newRun(ctx, delivery, seen.trackers, statusIsBehind), blocked
}

func (r *route) chooseRevision(ctx context.Context, seen observed) (*revision.Revision, *blockedError) {
	if seen.historyErr != nil {
		return nil, failedAt(status.AtRevision, seen.historyErr)
	}
	policies := scopedPolicies{r.scope, seen.delivery}
	resolver := policies.resolver()
	if err := resolver.CheckSupport(r.app, seen.history.Latest); err != nil {
		return nil, failedAt(status.AtParse, err)
	}
	desired, err := policies.desired(ctx)
	if err != nil {
		return nil, failedAt(status.AtStart, r.identity.addRenewalHint(err))
	}
	chosen := seen.history.Latest
	if !desired.UpToDate {
		snapshot, err := resolver.Snapshot(ctx, desired)
		if err == nil {
			err = r.completeSnapshot(ctx, seen.delivery, snapshot)
		}
		if err != nil {
			return nil, failedAt(status.AtParse, r.identity.addRenewalHint(err))
		}
		chosen, err = r.revisionFor(ctx, seen.history, snapshot, resolver.IsEdit(r.app, seen.history.Latest, snapshot))
		if err != nil {
			return nil, failedAt(status.AtRevision, err)
		}
	}
	if err := support.AsError(r.options.Support.InSnapshot(r.app, chosen.Snapshot)); err != nil {
		return nil, failedAt(status.AtParse, err)
	}
	if err := r.identity.verify(ctx, chosen); err != nil {
		return nil, failedAt(status.AtRevision, err)
	}
	return chosen, failedAt(status.AtRevision, r.store.updateMetadata(ctx, chosen))
}

// revisionFor returns the revision that has the snapshot's content, once it and the Secrets that it copies are stored.
func (r *route) revisionFor(ctx context.Context, history revision.History, snapshot *v1beta1.Snapshot, isEdit bool) (*revision.Revision, error) {
	split, err := catalog.SplitSecrets(ctx, r.options.Key, snapshot)
	if err != nil {
		return nil, err
	}
	choice, err := history.Choose(r.app, split, r.options.DisableRevisions)
	if err != nil {
		return nil, err
	}
	if inForce := r.app.Status.LatestRevision; isEdit && (inForce == nil || inForce.Name != choice.Ref.Name) {
		if err := r.permitEdit(ctx, snapshot); err != nil {
			return nil, err
		}
	}
	if choice.IsNew && !r.options.DisableRevisions {
		if err := r.identity.requireAuthor(ctx); err != nil {
			return nil, err
		}
		if err := r.store.create(ctx, choice.Revision); err != nil {
			return nil, err
		}
		r.memory.historyGrew = true
	}
	if lacksAuthor(ctx) {
		return choice.Revision, nil // only a run needs the copies
	}
	return choice.Revision, r.deliverer.Companions(r.app).SaveSources(ctx, choice.Revision, split.Secrets)
}

// beginRun returns the run of the chosen revision. If status describes another run, it ends that one.
func (r *route) beginRun(ctx context.Context, seen observed, chosen *revision.Revision) (revision.Run, error) {
	values := r.chartValues(ctx, seen.delivery.Client, chosen)
	run, err := revision.WantedRun(r.app, chosen.Ref.Name, values)
	if err != nil {
		return run, err
	}
	current := &r.app.Status
	restore.CompleteKey(current, run)
	scheduled := current.WorkflowRestartScheduledAt
	restartDue, err := r.scheduleRestart(ctx)
	if err != nil {
		return run, err
	}
	if revision.WhyNewRun(current, chosen.Ref, run, restartDue) != "" {
		run, err = r.permitRun(ctx, chosen, run, values)
		if err != nil {
			current.WorkflowRestartScheduledAt = cmp.Or(current.WorkflowRestartScheduledAt, scheduled) // it is still due
			return run, err
		}
		if err := r.endLastRun(ctx, seen, run); err != nil {
			return run, err
		}
	}
	current.LatestRevision = chosen.Ref.DeepCopy()
	return run, nil
}

// permitRun checks the author and calls the hooks. It comes before endLastRun, so the last run is still repaired while this fails.
func (r *route) permitRun(ctx context.Context, chosen *revision.Revision, run revision.Run, values revision.ChartValues) (revision.Run, error) {
	if err := r.identity.requireAuthor(ctx); err != nil {
		return run, err
	}
	suffix, err := values.Keyed(run.ValuesSuffix)
	if err != nil {
		return run, err
	}
	run = revision.Run{Revision: run.Revision, PublishVersion: run.PublishVersion, ValuesSuffix: suffix}
	return run, r.hooks.beforeRun(ctx, chosen, run)
}

// endLastRun records the run in status as superseded if it is unfinished, and takes it out of status.
func (r *route) endLastRun(ctx context.Context, seen observed, next revision.Run) error {
	current, last := &r.app.Status, seen.delivery.Inventory()
	// A restart that was only interrupted has left its tracker complete.
	isRepeat := seen.history.Latest.HasSucceeded() && !last.HasUnprunedRun()
	if old := current.Workflow; old != nil && !old.Finished && !isRepeat {
		superseded := old.DeepCopy()
		superseded.Phase, superseded.Terminated, superseded.Finished, superseded.EndTime = v1beta1.WorkflowTerminated, true, true, r.now
		if err := r.store.recordRun(ctx, seen.delivery, seen.trackers, superseded); err != nil {
			return err
		}
	}
	if last.Current != nil && last.Current.Revision() == next.Revision { // a restart goes on in the same tracker
		if err := seen.delivery.Recorder.CloseJobs(ctx); err != nil {
			return err
		}
		last = seen.delivery.Inventory()
	}
	if err := seen.trackers.Begin(ctx, next); err != nil {
		return err
	}
	// The last run's components keep serving, so they stay in status, marked with their revision.
	if t := seen.trackers.OfRun(next); last.Current != nil && (t == nil || t.Name() != last.Current.Name()) {
		current.Services = status.OfEarlierRevision(current.Services, last.Current.Revision())
	} else if last.Current == nil {
		current.Services = slices.DeleteFunc(current.Services, func(service v1beta1.ComponentStatus) bool { return status.EarlierRevisionOf(service) == "" })
	}
	current.Workflow, current.AppliedResources = nil, nil
	current.Conditions.Remove(v1beta1.ConditionRolledBack)
	current.Conditions.Remove(v1beta1.ConditionRestored)
	repair.InstantEntry.Remove(current)
	window.Entry.Remove(current)
	waves.Entry.Remove(current)
	r.memory.restored.Store(false)
	r.memory.run, r.memory.historyGrew = runMemory{}, true
	return nil
}

// chartValues reads the data behind the valuesFrom of a revision's charts, and has its sources watched.
func (r *route) chartValues(ctx context.Context, objects *deliver.Client, chosen *revision.Revision) revision.ChartValues {
	read := func(ctx context.Context, ref live.Ref) (*live.Object, error) {
		object, err := objects.Fetch(ctx, ref)
		if err == nil {
			r.waits.ForObject(ref, object)
		}
		return object, err
	}
	return revision.ChartValues{
		Suffix: func() (string, error) {
			// A change must show, even if its run has to wait for an author.
			return helm.KeySuffix(r.identity.forMaintenance(ctx), read, r.app.Namespace, chosen.Snapshot.Application.Spec.Components)
		},
		Keyed: func(suffix string) (string, error) {
			return helm.KeyedSuffix(ctx, r.options.Key, &chosen.Snapshot.Application, suffix)
		},
	}
}

// scheduleRestart keeps status.workflowRestartScheduledAt, and reports whether that time has come.
func (r *route) scheduleRestart(ctx context.Context) (due bool, err error) {
	restart := revision.PlanRestart(r.app, r.now.Time)
	restart.Record(&r.app.Status, r.now)
	if request := r.app.Annotations[oam.AnnotationRestartWorkflow]; restart.Invalid != nil && r.memory.refusedRestart != request {
		r.memory.refusedRestart = request
		r.deliverer.Events.Eventf(r.app, corev1.EventTypeWarning, "InvalidRestart", "%s is ignored: %v", oam.AnnotationRestartWorkflow, restart.Invalid)
	}
	if restart.ConsumesAnnotation {
		if err := r.saveStatus(ctx); err != nil {
			return false, err
		}
		err := r.patchMetadata(ctx, func(app *v1beta1.Application) {
			delete(app.Annotations, oam.AnnotationRestartWorkflow)
			// One annotation must stay. Otherwise the patch sets them to null, which also removes those that the cache strips.
			stampVersion(app, r.options.Version)
		})
		if err != nil {
			return false, fmt.Errorf("removing %s: %w", oam.AnnotationRestartWorkflow, err)
		}
	}
	if run := r.app.Status.Workflow; restart.At != nil && (restart.ConsumesAnnotation || run != nil && run.Finished) {
		r.waits.RequeueAt(restart.At.Time)
	}
	return restart.Due, nil
}
