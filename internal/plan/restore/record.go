// Package restore decides what a tracker records of an Application's status, and what becomes of that after a restore from a backup.
//
// A backup tool such as Velero drops status and owner references, and its objects get new UIDs. Trackers have no status, so they come back whole.
package restore

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/store/codec"
)

// maxRecordBytes bounds a record when it is decompressed.
const maxRecordBytes = 16 << 20

// Record is the annotation inventory.AnnotationRecord of the newest tracker.
type Record struct {
	// Run is nil while the trackers show all that there is to know of it.
	Run    *Run     `json:"run,omitempty"`
	Served []Served `json:"served,omitempty"`
}

// Run is the part of status that decides what is delivered next.
type Run struct {
	Revision v1beta1.RevisionReference `json:"revision"`
	Workflow *v1beta1.WorkflowStatus   `json:"workflow"`
	// RolledBack is the message of that condition, if it is true.
	RolledBack string `json:"rolledBack,omitempty"`
	// Instant is the request of mizzen rollback --now, and Waves how far the run's waves have got.
	Instant   repair.Instant `json:"instant,omitzero"`
	Waves     waves.Status   `json:"waves,omitzero"`
	RestartAt *metav1.Time   `json:"restartAt,omitempty"`
}

// Served is a revision whose run has succeeded.
type Served struct {
	Revision string      `json:"revision"`
	End      metav1.Time `json:"end"`
	Skipped  []string    `json:"skipped,omitempty"`
}

// Newest returns the tracker that has the record, or nil.
func Newest(trackers inventory.Trackers) *inventory.Tracker {
	return trackers.First(func(t *inventory.Tracker) bool { return t.IsVersioned() && !t.IsAdopted() })
}

// RecordOf returns an empty record if t is nil, or has none that can be read. The next write replaces that.
func RecordOf(t *inventory.Tracker) Record {
	if t == nil || t.Object.Annotations[inventory.AnnotationRecord] == "" {
		return Record{}
	}
	record, _ := codec.Decode[Record](v1beta1.Compression{Type: v1beta1.CodecGzip, Data: t.Object.Annotations[inventory.AnnotationRecord]}, maxRecordBytes)
	return record
}

// Encode returns the annotation's value. It is compressed, since a long workflow would not fit otherwise.
func (r Record) Encode() (string, error) {
	if r.Run == nil && len(r.Served) == 0 {
		return "", nil
	}
	packed, err := codec.Encode(r, v1beta1.CodecGzip, maxRecordBytes)
	return packed.Data, err
}

// ServedIn lists the revisions of a history that have served.
func ServedIn(history revision.History) (served []Served) {
	for _, stored := range history.Stored {
		if run := stored.Status.Workflow; stored.Status.Succeeded && run != nil {
			entry := Served{Revision: stored.Name, End: run.EndTime}
			for name, state := range workflow.States(run) {
				if state.Phase == v1beta1.StepSkipped {
					entry.Skipped = append(entry.Skipped, name)
				}
			}
			slices.Sort(entry.Skipped)
			served = append(served, entry)
		}
	}
	slices.SortFunc(served, func(a, b Served) int { return cmp.Compare(revision.Number(a.Revision), revision.Number(b.Revision)) })
	return served
}

// Update returns the run to record, and whether it differs from the recorded one. plan is nil if the run's revision is not stored,
// or the spec cannot be followed.
func Update(app *v1beta1.Application, trackers inventory.Trackers, plan *workflow.Plan) (run *Run, differs bool) {
	status, newest := &app.Status, Newest(trackers)
	if status.LatestRevision == nil || status.Workflow == nil || newest == nil && !hasLeftTraces(status.Workflow) {
		return nil, false
	}
	// Most runs only apply components, and succeed. Leaving those out saves each release a write.
	isEvident := plan != nil && workflow.Succeeded(status.Workflow) && status.WorkflowRestartScheduledAt == nil && newest != nil &&
		newest.Revision() == status.LatestRevision.Name && runOf(newest).Key() == status.Workflow.AppRevision && showSuccess(trackers, plan)
	if !isEvident {
		run = runIn(status)
	}
	return run, !equality.Semantic.DeepEqual(run, RecordOf(newest).Run)
}

// hasLeftTraces reports whether a run that has delivered no object would do anything else if it began again.
func hasLeftTraces(run *v1beta1.WorkflowStatus) bool {
	return run.Phase == v1beta1.WorkflowTerminated || slices.ContainsFunc(slices.Collect(maps.Values(workflow.States(run))),
		func(state v1beta1.SubStepStatus) bool { return state.Phase == v1beta1.StepSucceeded })
}

func runIn(status *v1beta1.ApplicationStatus) *Run {
	run := &Run{Revision: *status.LatestRevision, Workflow: status.Workflow.DeepCopy(), RestartAt: status.WorkflowRestartScheduledAt}
	if revision.IsRolledBack(status) {
		run.RolledBack = status.Conditions.Get(v1beta1.ConditionRolledBack).Message
	}
	run.Instant, _ = repair.InstantIn(status)
	run.Waves = waves.Entry.In(status).Steady()
	// What changes while a step waits is left out, or it would cost a write each time.
	steady := func(state *v1beta1.SubStepStatus) {
		state.LastExecuteTime = (metav1.Time{})
		if !workflow.IsFinal(*state) {
			state.Message = ""
		}
	}
	for i := range run.Workflow.Steps {
		step := &run.Workflow.Steps[i]
		steady(&step.SubStepStatus)
		for j := range step.SubSteps {
			steady(&step.SubSteps[j])
		}
	}
	if !run.Workflow.Finished {
		run.Workflow.Message = ""
	}
	return run
}

func runOf(t *inventory.Tracker) revision.Run {
	return revision.Run{Revision: t.Revision(), PublishVersion: t.PublishVersion()}
}

// showSuccess reports whether all steps only apply components, the newest tracker has each one's workload, and the earlier runs are pruned.
func showSuccess(trackers inventory.Trackers, plan *workflow.Plan) bool {
	newest := Newest(trackers)
	if trackers.First(func(t *inventory.Tracker) bool { return t != newest && t.IsWhole() }) != nil {
		return false
	}
	delivered := sets.New[string]()
	for _, entry := range newest.Entries {
		if entry.Trait == "" {
			delivered.Insert(entry.Component)
		}
	}
	for _, step := range plan.Steps {
		if step.Applies == nil || step.If != "" || !delivered.Has(step.Applies.Component.Name) {
			return false
		}
		delivered.Delete(step.Applies.Component.Name) // one workload does not show that a second step has run
	}
	return true
}
