package diff

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Takeover is what would become of an Application's objects if the controller started now, with nothing edited.
type Takeover struct {
	// Revision is the one that would be in force, or nil. StartsRun says that the run in status would be replaced.
	Revision  *revision.Revision
	StartsRun bool
	// AtOnce holds the changes that would need no edit, and AtNextRun those that rendering the same revision again would make.
	AtOnce, AtNextRun []Change
	Output            Output
	// Unhealthy describes the components that pass for healthy today, and would not.
	Unhealthy []string

	Notes, Unknowns []string
	Errors          []error
}

// OfTakeover forecasts for an Application as the cluster has it.
func (f *Forecaster) OfTakeover(ctx context.Context, app *v1beta1.Application) (t Takeover) {
	j := f.newJob(app)
	j.accounted = sets.New[live.Key]() // vela-core's trackers do not say which objects have a value from a Secret
	j.fail(j.takeOver(ctx, &t))
	j.reportUnseen()
	t.Revision, t.Output, t.Notes, t.Unknowns, t.Errors = j.revision, j.output, j.Notes, j.Unknowns, j.Errors
	return t
}

func (j *job) takeOver(ctx context.Context, t *Takeover) error {
	if !j.app.DeletionTimestamp.IsZero() {
		j.notef("it is being deleted, and that goes on")
		_, err := j.Inspector.Ledger(ctx, j.app) // a tracker that cannot be read would stop it
		return err
	}
	latest, err := j.Inspector.Latest(ctx, j.app)
	if err != nil {
		return err
	}
	// What was delivered is looked after even when the newest spec cannot be followed.
	next, err := j.nextRevision(ctx, latest)
	j.fail(err)
	j.Notes = nil // they speak of an edit
	if j.revision = cmp.Or(next, latest); j.revision == nil {
		return nil
	}
	j.ofLaterRun = latest != nil && j.revision.Ref.Name == latest.Ref.Name
	t.StartsRun = !j.ofLaterRun
	if j.ofLaterRun {
		if t.StartsRun, err = j.Inspector.HaveValuesChanged(ctx, j.app, latest); err != nil {
			j.unknownf("%v", err)
		}
	}
	if err := j.readRecords(ctx); err != nil {
		return err
	}
	if t.StartsRun {
		err := j.foresee(ctx)
		t.AtOnce = j.Changes
		return err
	}
	current := j.ledger.Current(tracker.Run{Revision: latest.Ref.Name, PublishVersion: j.app.Annotations[oam.AnnotationPublishVersion]})
	staying := slices.DeleteFunc(j.ledger.All(), func(t *tracker.Tracker) bool { return t.IsVersioned() && t != current })
	err = j.foresee(ctx) // first, since it tells which objects may be shown
	t.AtOnce, t.Unhealthy = j.repairs(ctx, staying), j.unhealthy(ctx)
	j.sortChanges(t, staying, j.sentWithoutRun(staying))
	return err
}

// sortChanges says when each change of a whole run would come. What the present run has yet to reach is no difference.
func (j *job) sortChanges(t *Takeover, staying []*tracker.Tracker, sent sets.Set[live.Key]) {
	reached, ahead := sets.New[live.Key](), 0
	for _, held := range staying {
		for _, entry := range held.Entries {
			reached.Insert(tracker.KeyOf(entry))
		}
	}
	repairs := slices.Clone(t.AtOnce)
	for _, change := range j.Changes {
		isRepair := slices.ContainsFunc(repairs, func(repair Change) bool {
			return repair.Ref.Key == change.Ref.Key && (repair.Action == Create || bytes.Equal(repair.after, change.after))
		})
		switch isNew := !reached.Has(change.Ref.Key); {
		case isRepair:
		case sent.Has(change.Ref.Key):
			t.AtOnce = append(t.AtOnce, change)
		case isNew && !workflow.Succeeded(j.app.Status.Workflow):
			ahead++
		case isNew && (change.Action == Delete || change.Action == Release):
			t.AtOnce = append(t.AtOnce, change)
		default:
			t.AtNextRun = append(t.AtNextRun, change)
		}
	}
	if ahead > 0 {
		j.notef("objects that its run has not reached, and that are not compared: %d", ahead)
	}
}

// sentWithoutRun returns the objects that the controller renders and sends in any pass: those of a policy that are not
// as recorded, and those of a unit's PostDispatch traits if none is recorded.
func (j *job) sentWithoutRun(staying []*tracker.Tracker) sets.Set[live.Key] {
	sent, run := sets.New[live.Key](), j.app.Status.Workflow
	if run != nil && run.Finished && !workflow.Succeeded(run) || inspect.Hold(j.app) != "" {
		return sent
	}
	var entries []v1beta1.ManagedResource
	for _, t := range staying {
		entries = append(entries, t.Entries...)
	}
	refreshes := workflow.Succeeded(run) && !j.Gates.ApplyOnce && !j.rules.AppliesOnce()
	for _, r := range j.rehearsed {
		key := r.manifest.Ref.Key
		isAsRecorded := func(entry v1beta1.ManagedResource) bool {
			return tracker.KeyOf(entry) == key && (entry.Raw == nil || r.manifest.Equal(apply.Manifest{Ref: r.manifest.Ref, JSON: entry.Raw.Raw}))
		}
		isOfItsStage := func(entry v1beta1.ManagedResource) bool {
			return j.isEntryOf(r.lateFor, entry) && j.isLate(r.lateFor, entry.Trait)
		}
		if r.ofPolicy && !slices.ContainsFunc(entries, isAsRecorded) || r.lateFor != nil && refreshes && !slices.ContainsFunc(entries, isOfItsStage) {
			sent.Insert(key)
		}
	}
	return sent
}

// repairs returns what the controller would undo of the differences between the objects and their recorded manifests.
func (j *job) repairs(ctx context.Context, trackers []*tracker.Tracker) (changes []Change) {
	run := j.app.Status.Workflow
	if run == nil || j.Gates.ApplyOnce && run.Finished || j.rules.AppliesOnce() || inspect.Hold(j.app) != "" {
		return nil
	}
	if !workflow.Succeeded(run) { // the objects of earlier runs go on serving
		trackers = slices.Concat(trackers, j.trackers)
	}
	seen := sets.New[live.Key]()
	for _, t := range slices.DeleteFunc(slices.Clone(trackers), (*tracker.Tracker).IsAdopted) {
		for _, entry := range slices.Backward(t.Entries) {
			key := tracker.KeyOf(entry)
			if seen.Has(key) {
				continue
			}
			if seen.Insert(key); entry.Raw == nil || entry.Deleted || key.IsHelmRecord() {
				continue
			}
			change, err := j.repair(ctx, entry)
			if j.fail(err); change != nil {
				changes = append(changes, *change)
			}
		}
	}
	return changes
}

func (j *job) repair(ctx context.Context, entry v1beta1.ManagedResource) (*Change, error) {
	manifest := apply.Manifest{Ref: live.RefFrom(entry.ClusterObjectReference), JSON: entry.Raw.Raw, Repairing: true}
	manifest.Treatment = j.rules.For(policy.SubjectOf(policy.Heading(manifest.JSON)))
	needed, err := j.Applier.Inspect(ctx, j.Application, manifest)
	if err != nil || needed == nil {
		return nil, j.withoutValues(manifest.Ref, err)
	}
	preview, err := j.Applier.Preview(ctx, j.Application, manifest)
	if err != nil {
		return nil, fmt.Errorf("repairing: %w", j.withoutValues(manifest.Ref, err))
	}
	change := &Change{Action: Update, Ref: manifest.Ref, Remark: "it differs from its recorded manifest"}
	if preview.Before == nil {
		change.Action, change.Remark = Create, "it is tracked, and missing"
	} else if preview.RecreateFor != "" {
		change.Action = Recreate
	}
	return change, j.describe(change, preview.Before, preview.After)
}
