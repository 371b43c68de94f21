package restore

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

const (
	// quietPeriod is how long no further record must have arrived, since nothing says how many there are.
	quietPeriod = 3 * time.Second
	// patience is how long missing records are waited for. A copy of an Application's manifest has none.
	patience = 30 * time.Second
	// veleroPatience is that for an Application that Velero has labelled. It restores one kind after another.
	veleroPatience = 10 * time.Minute
	labelVelero    = "velero.io/restore-name"
)

// IsRestored reports whether the Application is from a backup, and has started no run since.
func IsRestored(status *v1beta1.ApplicationStatus) bool {
	return status.Conditions.Get(v1beta1.ConditionRestored).Status == corev1.ConditionTrue
}

// IsAwaitingRecords reports whether the Application is from a backup, and its records may still be on their way.
func IsAwaitingRecords(status *v1beta1.ApplicationStatus) bool {
	return status.Conditions.Get(v1beta1.ConditionRestored).Status == corev1.ConditionFalse
}

// HasOwnerlessRevision reports whether a revision has come without its owner reference.
func HasOwnerlessRevision(history revision.History) bool {
	return slices.ContainsFunc(history.Stored, func(stored *v1beta1.ApplicationRevision) bool { return len(stored.OwnerReferences) == 0 })
}

// BroughtFinalizer reports whether an Application was created with the controller's finalizer. meta must have the managed fields,
// which Velero restores with their old times.
func BroughtFinalizer(meta *metav1.ObjectMeta) bool {
	return !slices.ContainsFunc(meta.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		isController := entry.Manager == oam.FieldManager || entry.Manager == live.KubeVelaManager
		return isController && !entry.Time.Before(&meta.CreationTimestamp) && entry.FieldsV1 != nil &&
			bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(oam.FinalizerApplication))
	})
}

// Records is what has been restored beside an Application.
type Records struct {
	Trackers inventory.Trackers
	History  revision.History
	// Unstored says that revisions are turned off.
	Unstored bool
}

// Status returns the status that a restored Application had. Until waitUntil, if that is set, it only says that records are awaited.
func (r Records) Status(app *v1beta1.Application, now metav1.Time) (status v1beta1.ApplicationStatus, waitUntil time.Time) {
	status = *app.Status.DeepCopy()
	condition := v1beta1.Condition{Type: v1beta1.ConditionRestored, Status: corev1.ConditionTrue, Reason: v1beta1.ReasonFromBackup, LastTransitionTime: now}
	if status.LatestRevision != nil {
		condition.Message = "Restored with its status."
	} else if settled := r.settledAt(app); now.Time.Before(settled) {
		waitUntil = settled
		condition.Status, condition.Reason = corev1.ConditionFalse, v1beta1.ReasonProgressing
		condition.Message = "The Application seems to come from a backup, so it waits for its revisions and trackers."
	} else {
		waitUntil, condition.Message = time.Time{}, r.fill(&status, app, now)
	}
	status.Conditions.Set(condition)
	return status, waitUntil
}

// lastRun returns the run that the newest tracker records, if any, and the stored revision that the tracker leads to.
func (r Records) lastRun() (run *Run, stored *revision.Revision) {
	newest := Newest(r.Trackers)
	if newest == nil {
		return nil, nil
	}
	name := newest.Revision()
	run = RecordOf(newest).Run
	if run != nil {
		name = run.Revision.Name
	}
	stored, _ = r.History.Open(name) // one that cannot be opened counts as missing
	return run, stored
}

func (r Records) settledAt(app *v1beta1.Application) time.Time {
	arrivals := []time.Time{app.CreationTimestamp.Time}
	for _, t := range r.Trackers {
		arrivals = append(arrivals, t.Object.CreationTimestamp.Time)
	}
	for _, stored := range r.History.Stored {
		arrivals = append(arrivals, stored.CreationTimestamp.Time)
	}
	last := slices.MaxFunc(arrivals, time.Time.Compare)
	// If the Application asks for something else than the newest tracker has, a newer tracker may be missing.
	run, stored := r.lastRun()
	isAskedFor := stored != nil && (stored.Freezes(app) || stored.PublishVersion() == "" && stored.WasMadeFrom(&app.Spec))
	rules, _ := policy.RulesOf(app.Spec.Policies, app.Labels)
	mayLackRoot := rules.HasObjectRules() && r.Trackers.Root() == nil
	switch {
	case (isAskedFor || run != nil && r.Unstored) && !mayLackRoot:
		return last.Add(quietPeriod)
	case app.Labels[labelVelero] != "":
		return last.Add(veleroPatience)
	default:
		return last.Add(patience)
	}
}

// fill puts the last run into status, and says how it has gone on.
func (r Records) fill(status *v1beta1.ApplicationStatus, app *v1beta1.Application, now metav1.Time) string {
	run, stored := r.lastRun()
	if published := r.published(app); published != nil && run == nil && (stored == nil || !stored.Freezes(app)) {
		// The spec may have edits that this revision holds back.
		message := begin(status, published, revision.Run{PublishVersion: published.PublishVersion()}, now)
		if !status.Workflow.Suspend {
			status.Workflow = nil // it has no tracker, so it may not have passed the hooks
		}
		return message
	}
	switch {
	case run != nil:
		status.LatestRevision, status.Workflow, status.WorkflowRestartScheduledAt = &run.Revision, run.Workflow, run.RestartAt
		waves.Entry.Set(status, run.Waves)
		repair.InstantEntry.Set(status, run.Instant)
		restored := *app
		restored.Status = *status
		repair.Rebase(&restored, run.Instant.Basis != "") // a restore does not keep the generation
		status.Policy = restored.Status.Policy
		if run.RolledBack != "" {
			status.Conditions.Set(v1beta1.Condition{
				Type: v1beta1.ConditionRolledBack, Status: corev1.ConditionTrue, Reason: v1beta1.ReasonWorkflowFailed, Message: run.RolledBack, LastTransitionTime: now,
			})
		}
	case stored == nil:
		return "No revision of its last run has come with it, so it is delivered anew."
	default:
		plan, _ := workflow.Build(stored.Snapshot)
		if !showSuccess(r.Trackers, plan) {
			return begin(status, stored, runOf(Newest(r.Trackers)), now)
		}
		status.LatestRevision, status.Workflow = &stored.Ref, plan.AsSucceeded(runOf(Newest(r.Trackers)).Key(), nil, now)
	}
	return fmt.Sprintf("Restored at revision %s.", status.LatestRevision.Name)
}

func (r Records) published(app *v1beta1.Application) *revision.Revision {
	var newest *revision.Revision
	for _, object := range r.History.Stored {
		if stored, _ := r.History.Open(object.Name); stored != nil && stored.Freezes(app) && (newest == nil || stored.Ref.Revision > newest.Ref.Revision) {
			newest = stored
		}
	}
	return newest
}

// begin is for a run of which nothing is recorded. Applying components once more is safe, and any other step may have been done.
func begin(status *v1beta1.ApplicationStatus, of *revision.Revision, run revision.Run, now metav1.Time) string {
	plan, _ := workflow.Build(of.Snapshot)
	status.LatestRevision, status.Workflow = &of.Ref, plan.Start(run.Key(), now)
	if !slices.ContainsFunc(plan.Steps, func(step workflow.Step) bool { return step.Applies == nil }) {
		return fmt.Sprintf("Restored at revision %s, whose run goes on.", of.Ref.Name)
	}
	_ = workflow.Suspend(status.Workflow, "") // it fails only for a finished run
	return fmt.Sprintf("Restored at revision %s. The backup does not say which steps are done, so the run is suspended; resume it to run them all.", of.Ref.Name)
}

// Status returns the status that the revision had.
func (s Served) Status(stored *revision.Revision) v1beta1.ApplicationRevisionStatus {
	plan, _ := workflow.Build(stored.Snapshot)
	run := revision.Run{Revision: s.Revision, PublishVersion: stored.PublishVersion()}
	return v1beta1.ApplicationRevisionStatus{Succeeded: true, Workflow: plan.AsSucceeded(run.Key(), s.Skipped, s.End)}
}

// CompleteKey gives a run that the restore has suspended the key of the wanted one. Its tracker lacks what a chart's values add to that.
func CompleteKey(status *v1beta1.ApplicationStatus, wanted revision.Run) {
	if run := status.Workflow; IsRestored(status) && run != nil && run.Suspend && len(run.Steps) == 0 && wanted.PublishVersion == "" && run.AppRevision == wanted.Revision {
		run.AppRevision = wanted.Key()
	}
}

// ContradictSuccess reports whether trackers that have arrived late show that a run, which was taken to have succeeded, had not.
func ContradictSuccess(app *v1beta1.Application, all, late inventory.Trackers) bool {
	newest := Newest(all.Where(func(t *inventory.Tracker) bool { return late.Named(t.Name()) == nil }))
	return workflow.Succeeded(app.Status.Workflow) && newest != nil && newest.Generation() > 0 && RecordOf(newest).Run == nil && late.First((*inventory.Tracker).IsWhole) != nil
}
