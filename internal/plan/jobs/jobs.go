// Package jobs decides when a Job is created, and how it has ended.
//
// Creating a Job does its work, and a finished one may be deleted by its time to live or by hand. So a missing Job says nothing:
// that it began and how it ended are recorded in its tracker entry. Only a step creates one, and never repair or a rollback.
package jobs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Kind is that of a Job.
var Kind = schema.GroupKind{Group: "batch", Kind: "Job"}

// Phase is how far a Job is known to have got.
type Phase string

// The phases. An entry that vela-core or Mizzen 0.1 has made has none.
const (
	// Creating is recorded before the Job is created.
	Creating Phase = "creating"
	Started  Phase = "started"
	// The rest are final. Lost means that the Job went before anyone saw its end, and Skipped that a rollback has left it out.
	Succeeded Phase = "succeeded"
	Failed    Phase = "failed"
	Lost      Phase = "lost"
	Skipped   Phase = "skipped"
)

// IsFinal reports whether the Job has ended.
func (p Phase) IsFinal() bool { return p != "" && p != Creating && p != Started }

// IsFailure reports whether the Job has ended, and not well.
func (p Phase) IsFailure() bool { return p == Failed || p == Lost }

// Record is what an entry says of its Job.
type Record struct {
	Phase Phase
	UID   types.UID
	// Step is the ID of the step that applied the Job. A restart gives the step another.
	Step string
	// EarliestExpiry is set while a Job with a time to live is Creating. Until then, a Job that is missing was never created.
	EarliestExpiry string
}

// Action is what is done to a Job that has been rendered.
type Action int

// The actions.
const (
	// Leave writes nothing.
	Leave Action = iota
	// Update writes to the Job that exists, and never replaces it.
	Update
	// Apply creates the Job, or updates it. One that has finished is replaced if its spec cannot be changed.
	Apply
	// Rerun replaces the Job that exists.
	Rerun
)

// Request is a Job that has been rendered, and by what.
type Request struct {
	// Step is the ID of the step, if one has. Run is its workflow's state.
	Step string
	Run  *v1beta1.WorkflowStatus
	// AppliedBefore says that the Job was applied earlier in this run.
	AppliedBefore bool
	// IsRollback says that the run returns to a revision whose Jobs have run already.
	IsRollback bool
	// IsChanged says that another step has applied the Job with a different pod template.
	IsChanged bool
	Job       *unstructured.Unstructured
	Now       time.Time
}

// Decide returns what to do to a Job, and what to record before that. current is the live Job, or nil.
func Decide(record Record, current *live.Object, r Request) (Action, Record) {
	isOfEarlierRun := r.Step != "" && record.Step != r.Step && stepOf(r.Run, record.Step) == nil && (record.Step != "" || !r.AppliedBefore)
	// Two steps that are both under way would replace each other's Job for ever.
	other := stepOf(r.Run, record.Step)
	isSecondJob := r.IsChanged && other != nil && workflow.IsFinal(*other)
	if isOfEarlierRun {
		record.Step = r.Step // a Job that has not ended is taken over
	}
	switch {
	case r.IsRollback:
		return Leave, Record{Phase: Skipped, Step: r.Step}
	case isOfEarlierRun && record.Phase.IsFinal(), isSecondJob, record.Phase == "" && !r.AppliedBefore:
		return start(current, r)
	case record.Phase == Creating && (current == nil && !mayHaveExpired(record, r.Now) || current != nil && current.UID == record.UID):
		return start(current, r) // it was not created, or its predecessor is still there
	case current == nil || record.Phase == Skipped:
		return Leave, record
	default:
		return Update, record
	}
}

func start(current *live.Object, r Request) (Action, Record) {
	record := Record{Phase: Creating, Step: r.Step}
	if ttl, found, _ := unstructured.NestedInt64(r.Job.Object, "spec", "ttlSecondsAfterFinished"); found {
		record.EarliestExpiry = r.Now.Add(time.Duration(min(ttl, math.MaxInt32)) * time.Second).UTC().Format(time.RFC3339)
	}
	if current == nil {
		return Apply, record
	}
	record.UID = current.UID
	if current.Job.Failed || current.Deleting {
		return Rerun, record
	}
	return Apply, record
}

func mayHaveExpired(record Record, now time.Time) bool {
	expiry, err := time.Parse(time.RFC3339, record.EarliestExpiry)
	return err == nil && !now.Before(expiry)
}

func stepOf(run *v1beta1.WorkflowStatus, id string) *v1beta1.SubStepStatus {
	for _, state := range workflow.States(run) {
		if state.ID == id {
			return &state
		}
	}
	return nil
}

// IsOf reports whether the record may be of a run. A restart finds the records of the run before it.
func (r Record) IsOf(run *v1beta1.WorkflowStatus) bool {
	return r.Step == "" || stepOf(run, r.Step) != nil
}

// Closed returns the record as one of a run that has ended. One from before records has no step that would show that.
func (r Record) Closed() Record {
	r.Step = cmp.Or(r.Step, "earlier")
	return r
}

// Applied returns the record of a Job once it has been applied.
func Applied(record Record, job *live.Object) Record {
	return Observe(Record{Phase: Started, UID: job.UID, Step: record.Step}, Sighting{Current: job})
}

// NotCreated returns the record of a Job whose creation is known to have failed, so that it may be tried again at any time.
func NotCreated(record Record) Record {
	record.EarliestExpiry = ""
	return record
}

// Sighting is what the cluster shows of a Job.
type Sighting struct {
	// Current is the live Job. If it is nil, Deleted is the last version that a watch saw, or nil too.
	Current, Deleted *live.Object
	// HadSucceeded stands in for the record that an entry from before records lacks: its run or its component had succeeded.
	HadSucceeded bool
	Now          time.Time
}

// Observe brings a record up to what the cluster shows.
func Observe(record Record, seen Sighting) Record {
	if record.Phase.IsFinal() {
		return record
	}
	job := cmp.Or(seen.Current, seen.Deleted)
	if record.Phase == Creating {
		// Only Applied can tell a Job that was kept from one that is about to be replaced, and a deleted one may be an earlier run's.
		if seen.Current != nil && seen.Current.UID == record.UID || seen.Current == nil && !mayHaveExpired(record, seen.Now) {
			return record
		}
		job = seen.Current
	}
	if job != nil && record.Phase == Started && job.UID != record.UID && seen.Current == nil {
		job = nil
	}
	next := Record{Phase: Lost, UID: record.UID, Step: record.Step}
	if job != nil {
		next.UID = job.UID
	}
	switch {
	case job != nil && job.Job.Failed:
		next.Phase = Failed
	case job != nil && job.Job.Succeeded, seen.Current == nil && record.Phase == "" && seen.HadSucceeded:
		next.Phase = Succeeded
	case seen.Current != nil:
		next.Phase = Started
	}
	return next
}

// Describe says what has become of a Job whose phase is a failure.
func Describe(job live.Key, phase Phase) string {
	if phase == Lost {
		return fmt.Sprintf("%s is gone, and nobody saw how it ended; restart the workflow to run it again", job)
	}
	return fmt.Sprintf("%s has failed; restart the workflow to run it again", job)
}

// Completed returns what health policies and steps see of a Job that has succeeded and is gone. It has no UID. manifest may be nil.
func Completed(ref live.Ref, owner types.NamespacedName, manifest []byte) (*live.Object, error) {
	var job batchv1.Job
	_ = json.Unmarshal(manifest, &job) // without it, the counts are the defaults
	job.SetGroupVersionKind(ref.GVK())
	job.Namespace, job.Name = ref.Namespace, ref.Name
	job.Labels = labels.Merge(job.Labels, map[string]string{oam.LabelAppName: owner.Name, oam.LabelAppNamespace: owner.Namespace})
	job.Spec.Parallelism = cmp.Or(job.Spec.Parallelism, new(int32(1)))
	job.Spec.Completions = cmp.Or(job.Spec.Completions, job.Spec.Parallelism)
	job.Status = batchv1.JobStatus{
		Succeeded: *job.Spec.Completions, Conditions: []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}},
	}
	encoded, err := json.Marshal(job)
	if err != nil {
		return nil, err
	}
	return live.Parse(encoded)
}
