package diff

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/jobs"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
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

// OfTakeover is for an Application as the cluster has it.
func (f *Differ) OfTakeover(ctx context.Context, app *v1beta1.Application) (t Takeover) {
	j := f.newJob(app)
	j.accounted = sets.New[live.Key]() // vela-core's trackers do not say which objects have a value from a Secret
	j.fail(j.takeOver(ctx, &t))
	j.reportUnreachable()
	t.Output, t.Notes, t.Unknowns, t.Errors = j.output, j.Notes, j.Unknowns, j.Errors
	return t
}

func (j *job) takeOver(ctx context.Context, t *Takeover) error {
	if !j.app.DeletionTimestamp.IsZero() {
		j.notef("it is being deleted, and that goes on")
		_, err := j.Inspector.Trackers(ctx, j.app) // a tracker that cannot be read would stop it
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
	t.Revision = cmp.Or(next, latest)
	if t.Revision == nil {
		return nil
	}
	if err := j.checkSupport(t.Revision); err != nil {
		t.Revision = nil // nothing of it would be rendered
		return err
	}
	reason, err := j.Inspector.WhyNewRun(ctx, j.app, t.Revision, false)
	if err != nil {
		j.unknownf("%v", err)
	}
	t.StartsRun = reason != ""
	j.isNewRun, j.isLaterRun = true, latest != nil && t.Revision.Ref.Name == latest.Ref.Name
	if err := j.readRecords(ctx, t.Revision); err != nil {
		return err
	}
	err = j.compareRun(ctx) // before the repairs, since it tells which objects may be shown
	if t.StartsRun {
		t.AtOnce = j.Changes
		return err
	}
	t.AtOnce, t.Unhealthy = j.repairs(ctx), j.unhealthy(ctx)
	j.sortChanges(t, j.sentWithoutRun())
	return err
}

// sortChanges says when each change of a whole run would come. What the present run has yet to reach is no difference.
func (j *job) sortChanges(t *Takeover, sent sets.Set[live.Key]) {
	reached, ahead := j.inventory.Wanted().Keys(), 0
	repairs := slices.Clone(t.AtOnce)
	for _, change := range j.Changes {
		isRepair := slices.ContainsFunc(repairs, func(repair Change) bool {
			return repair.Ref.Key == change.Ref.Key && (repair.Action == Create || bytes.Equal(repair.after, change.after))
		})
		switch isNew := !reached.Has(change.Ref.Key); {
		case isRepair:
		case !isNew && change.Action == Create && change.Ref.GroupKind == jobs.Kind: // it has run, and any next run creates it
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

// sentWithoutRun returns the objects that the controller renders and sends in any reconcile: those of a policy that are not
// as recorded, and those of an instance's PostDispatch traits if none is recorded.
func (j *job) sentWithoutRun() sets.Set[live.Key] {
	sent, succeeded := sets.New[live.Key](), workflow.Succeeded(j.app.Status.Workflow)
	if j.target.HasFinished() && !succeeded || inspect.Hold(j.app) != "" {
		return sent
	}
	refreshes := succeeded && repair.Refreshes(j.target, j.Gates.ApplyOnce)
	for _, r := range j.dryRuns {
		key := r.manifest.Ref.Key
		isRecorded := r.entry.Creator != inventory.CreatorPolicy || slices.ContainsFunc(j.inventory.Wanted().EntriesFor(key), func(entry inventory.Entry) bool {
			return entry.Raw == nil || r.manifest.Equal(apply.Manifest{Ref: r.manifest.Ref, JSON: entry.Raw.Raw})
		})
		if !isRecorded || r.lateFor != nil && refreshes && !j.inventory.HasStage(r.lateFor.Instance, v1beta1.StagePostDispatch) {
			sent.Insert(key)
		}
	}
	return sent
}

// repairs returns what the controller would undo of the differences between the objects and their recorded manifests.
func (j *job) repairs(ctx context.Context) (changes []Change) {
	if inspect.Hold(j.app) != "" {
		return nil
	}
	for _, object := range repair.Plan(j.inventory, repair.Options{ApplyOnce: j.Gates.ApplyOnce}) {
		if object.Entry.Raw == nil {
			continue // only the controller opens companions
		}
		change, err := j.repair(ctx, object)
		j.fail(err)
		if change != nil {
			changes = append(changes, *change)
		}
	}
	return changes
}

func (j *job) repair(ctx context.Context, object repair.Object) (*Change, error) {
	manifest := apply.Manifest{Ref: inventory.RefOf(object.Entry), JSON: object.Entry.Raw.Raw}
	handling := deliver.RepairHandling(j.inventory, object, manifest.JSON)
	handling.Sensitive = j.isSensitive(manifest.Ref.Key)
	manifest = manifest.With(handling)
	needed, err := j.Applier.Inspect(ctx, j.Application, manifest)
	if err != nil || needed == nil {
		return nil, manifest.Redact(err)
	}
	preview, err := j.Applier.Preview(ctx, j.Application, manifest)
	if err != nil {
		return nil, fmt.Errorf("repairing: %w", err)
	}
	change := &Change{Action: Update, Ref: manifest.Ref, Remark: "it differs from its recorded manifest"}
	if preview.Before == nil {
		change.Action, change.Remark = Create, "it is tracked, and missing"
	} else if preview.RecreateFor != "" {
		change.Action = Recreate
	}
	return change, j.describe(change, preview.Before, preview.After)
}
