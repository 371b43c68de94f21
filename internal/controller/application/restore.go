package application

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/plan/restore"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// recordInterval is how often the progress of a run that is under way is recorded for backups.
const recordInterval = time.Minute

// restoreStatus gives an Application from a backup the status that it had. It fails with a wait until its records have arrived.
// hadFinalizer says whether the Application had the finalizer before this reconcile.
func (r *route) restoreStatus(ctx context.Context, trackers *tracker.Set, hadFinalizer bool) error {
	history, err := r.store.list(ctx)
	if err != nil {
		return err
	}
	if is, err := r.isFromBackup(ctx, trackers, history, hadFinalizer); !is || err != nil {
		r.memory.isNotFromBackup = err == nil
		return err
	}
	r.memory.restored.Store(true)
	records := restore.Records{Trackers: trackers.All(), History: history, Unstored: r.options.DisableRevisions}
	var waitUntil time.Time
	r.app.Status, waitUntil = records.Status(r.app, r.now)
	message := r.app.Status.Conditions.Get(v1beta1.ConditionRestored).Message
	if !waitUntil.IsZero() {
		r.waits.RequeueAt(waitUntil)
		return &apply.WaitingError{Message: message}
	}
	// Status comes first, since the trackers no longer show a restore once they are the Application's.
	r.event(corev1.EventTypeNormal, "Restored", message)
	return r.saveStatus(ctx)
}

func (r *route) isFromBackup(ctx context.Context, trackers *tracker.Set, history revision.History, hadFinalizer bool) (bool, error) {
	switch current := &r.app.Status; {
	case restore.IsRestored(current):
		return false, nil
	case restore.IsAwaitingRecords(current):
		return true, nil
	case current.LatestRevision != nil: // some tools restore status too
		return !trackers.IsEmpty() && len(trackers.Orphaned()) == len(trackers.All()), nil
	case r.memory.isNotFromBackup:
		return false, nil
	case restore.HasOwnerlessRevision(history):
		return true, nil
	case !hadFinalizer:
		return false, nil
	}
	whole := &metav1.PartialObjectMetadata{} // the cache has no managed fields
	whole.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("Application"))
	if err := r.uncached.Get(ctx, r.key(), whole); err != nil {
		return false, fmt.Errorf("reading the Application: %w", staleIfGone(err))
	}
	return restore.BroughtFinalizer(&whole.ObjectMeta), nil
}

// reclaimRecords makes the restored trackers, revisions and context the Application's again. Some may arrive late.
func (r *route) reclaimRecords(ctx context.Context, trackers *tracker.Set) error {
	r.memory.restored.Store(true)
	if orphaned := trackers.Orphaned(); len(orphaned) > 0 {
		if err := r.requireUnchanged(ctx); err != nil {
			return err
		}
		if run := r.app.Status.Workflow; run != nil && run.ContextBackend != nil {
			formerUID := types.UID(orphaned[0].Object.Labels[oam.LabelAppUID])
			if err := r.stepRunner(r.open(nil, trackers, nil), run, nil).ReclaimContext(ctx, formerUID); err != nil {
				return fmt.Errorf("taking back the run's context: %w", err)
			}
		}
		if restore.ContradictSuccess(r.app, trackers.All(), orphaned) {
			r.app.Status.Workflow = nil // the run goes on, so that it prunes only once it has succeeded
			if err := r.saveStatus(ctx); err != nil {
				return err
			}
		}
		if err := trackers.Reclaim(ctx, revision.RunInStatus(r.app), revision.IsRolledBack(&r.app.Status)); err != nil {
			return err
		}
	}
	history, err := r.store.list(ctx)
	if err != nil {
		return err
	}
	for _, served := range restore.RecordOf(restore.Newest(trackers.All())).Served {
		if object := history.Find(served.Revision); object == nil || object.Status.Workflow != nil {
			continue
		}
		if stored, _ := history.Open(served.Revision); stored != nil {
			if err := r.store.setStatus(ctx, stored, served.Status(stored)); err != nil {
				return err
			}
		}
	}
	return nil
}

// recordForBackup copies into the newest tracker what a restore needs of status.
func (a *activeRun) recordForBackup(ctx context.Context, followsSpec bool) error {
	run := a.app.Status.Workflow
	// An empty tracker would hide that one has been lost, and would give an Application without an author its earlier rights.
	mayCreate := !lacksAuthor(ctx) && len(a.app.Status.AppliedResources) == 0
	if run == nil || a.overtaken || restore.Newest(a.trackers.All()) == nil && !mayCreate {
		return nil
	}
	// Until a run has a tracker, nothing else shows that it has begun.
	mayWait := !run.Finished && !run.Suspend && (a.delivery.Inventory().Current != nil || !a.memory.run.recordedAt.IsZero())
	if due := cmp.Or(a.memory.run.recordedAt, run.StartTime.Time).Add(recordInterval); mayWait && time.Now().Before(due) {
		a.waits.RequeueAt(due)
		return nil
	}
	plan := a.plan
	if !followsSpec || a.options.DisableRevisions {
		plan = nil
	}
	recorded, differs := restore.Update(a.app, a.trackers.All(), plan)
	if !differs {
		return nil
	}
	history, err := a.store.list(ctx)
	if err != nil {
		return err
	}
	text, err := restore.Record{Run: recorded, Served: restore.ServedIn(history)}.Encode()
	if err != nil {
		return err
	}
	a.memory.run.recordedAt = time.Now()
	return a.trackers.SetRecord(ctx, a.target().Run, text)
}

// wakeIfRestored has a restored Application take up a record that has just arrived.
func (r *reconciler) wakeIfRestored(app types.NamespacedName) {
	if memory := r.memories.peek(app); memory != nil && memory.restored.Load() {
		r.wakeUp(app)
	}
}
