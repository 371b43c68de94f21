package deliver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/jobs"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// JobError says that a Job has failed, or that nobody saw its end. It fails the step that waits for the Job. It quotes only names.
type JobError struct {
	Job   live.Key
	Phase jobs.Phase
}

func (e *JobError) Error() string { return jobs.Describe(e.Job, e.Phase) }

// Unwrap lets the text be shown even if the step has seen a Secret.
func (e *JobError) Unwrap() error { return redact.Safe(e.Error()) }

// plannedJob is what is to be done to a Job, which was current when that was decided.
type plannedJob struct {
	action  jobs.Action
	current *live.Object
}

func (j *plannedJob) starts() bool {
	return j != nil && (j.action == jobs.Apply || j.action == jobs.Rerun)
}

// isManagedJob is false for a Helm hook, whose release records how far it has got.
func isManagedJob(entry inventory.Entry) bool {
	return entry.Kind == jobs.Kind.Kind && inventory.KeyOf(entry).GroupKind == jobs.Kind && !entry.Deleted && !inventory.MetadataOf(entry).Unmanaged
}

// planJobs decides what is done to each Job among the objects.
func (b *batch) planJobs(ctx context.Context, objects []*rendered) {
	var recorded map[live.Key]inventory.Entry
	inv := b.d.Inventory()
	for _, o := range objects {
		ref := live.DestinationOf(o.object)
		if ref.GroupKind != jobs.Kind || o.metadata.Unmanaged || b.errs[o.request] != nil {
			continue
		}
		if recorded == nil {
			recorded = map[live.Key]inventory.Entry{}
			for _, entry := range inv.RunEntries() {
				recorded[inventory.KeyOf(entry)] = entry
			}
		}
		entry, found := recorded[ref.Key]
		record := inventory.MetadataOf(entry).Job
		if entry.Deleted {
			record, found = jobs.Record{}, false // a step has deleted it, so that a later one can run it again
		}
		if b.repeats {
			o.job, o.metadata.Job = &plannedJob{action: jobs.Leave}, record
			continue
		}
		o.job = &plannedJob{}
		o.job.current, b.errs[o.request] = b.d.Client.read(ctx, ref)
		if b.errs[o.request] != nil {
			continue
		}
		isChanged := o.step.ID != "" && record.Step != "" && record.Step != o.step.ID && b.changesPodTemplate(ctx, o, entry)
		o.job.action, o.metadata.Job = jobs.Decide(record, o.job.current, jobs.Request{
			Step: o.step.ID, Run: inv.Target.App.Status.Workflow, Job: o.object, Now: time.Now(), IsChanged: isChanged,
			AppliedBefore: found && (o.onlyIfChanged || o.step.TriedBefore), IsRollback: inv.Annotation(inventory.AnnotationRollback) != "",
		})
		o.onlyIfChanged = o.onlyIfChanged && !o.job.starts()
		if o.job.starts() && o.step.Unsaved {
			// If status were then lost, the step would get another ID, and take its own Job for an earlier run's.
			b.errs[o.request] = &apply.WaitingError{Message: fmt.Sprintf("%s is about to be created", ref)}
			b.d.setup.Waits.RequeueNow()
		}
	}
}

// changesPodTemplate reports whether a Job is known to differ from its entry's manifest. It is not known once hooks have edited that.
func (b *batch) changesPodTemplate(ctx context.Context, o *rendered, entry inventory.Entry) bool {
	d := b.d
	before, err := d.companions.Manifest(ctx, d.Inventory().Current, entry)
	if err != nil || before.JSON == nil || policy.PartialObject(before.JSON).GetAnnotations()[annotationReviewed] != "" {
		return false
	}
	now, err := d.shared.Applier.Prepare(d.Target.Owner(), o.object.DeepCopy())
	const template = "spec.template"
	return err == nil && !equality.Semantic.DeepEqual(gjson.GetBytes(before.JSON, template).Value(), gjson.GetBytes(now.JSON, template).Value())
}

// recordCreatedJobs notes which of the Jobs that were to start have, and which are known not to have.
func (b *batch) recordCreatedJobs(ctx context.Context, objects []*rendered) {
	records := map[live.Key]jobs.Record{}
	objects = slices.DeleteFunc(lastOfEachObject(objects), func(o *rendered) bool { return !o.job.starts() })
	for _, o := range objects {
		job := o.job.current
		if o.change != nil {
			job = o.change.Result()
		}
		if job != nil && (o.change == nil || o.written) {
			records[o.manifest.Ref.Key] = jobs.Applied(o.metadata.Job, job)
		} else if job, err := b.d.Client.Fetch(ctx, o.manifest.Ref); err == nil && (job == nil || job.UID == o.metadata.Job.UID) {
			records[o.manifest.Ref.Key] = jobs.NotCreated(o.metadata.Job)
		}
	}
	if len(records) == 0 {
		return
	}
	err := b.d.Recorder.setJobRecords(ctx, b.d.Inventory().Current, records)
	for _, o := range objects {
		b.errs[o.request] = cmp.Or(b.errs[o.request], err)
	}
}

func (r *Recorder) setJobRecords(ctx context.Context, t *inventory.Tracker, records map[live.Key]jobs.Record) error {
	return r.d.trackers.Amend(ctx, t, func(entry inventory.Entry) inventory.Entry {
		if record, found := records[inventory.KeyOf(entry)]; found {
			return inventory.Amended(entry, func(m *inventory.Metadata) { m.Job = record })
		}
		return entry
	})
}

// RecordJobs notes in the trackers how each Job has ended. It comes before any status that depends on that.
func (r *Recorder) RecordJobs(ctx context.Context) error {
	inv := r.d.Inventory()
	seen := sets.New[live.Key]()
	for _, t := range inv.All.Where(func(t *inventory.Tracker) bool { return t == inv.Current || t.IsWhole() }) {
		records := map[live.Key]jobs.Record{}
		for _, entry := range t.Entries {
			if !isManagedJob(entry) || seen.Has(inventory.KeyOf(entry)) {
				continue
			}
			key, record := inventory.KeyOf(entry), inventory.MetadataOf(entry).Job
			seen.Insert(key)
			if record.Phase.IsFinal() {
				continue
			}
			current, err := r.d.Client.read(ctx, inventory.RefOf(entry))
			if err != nil {
				continue // its health says so
			}
			// A swap or an upgrade writes to no tracker, unless there is a failure to remember.
			if next := r.jobRecord(t, entry, current); next != record && (record.Phase != "" || next.Phase == jobs.Failed) {
				records[key] = next
			}
		}
		if len(records) == 0 {
			continue
		}
		if err := r.setJobRecords(ctx, t, records); err != nil {
			return err
		}
	}
	return nil
}

// CloseJobs comes before a restart. It gives the Jobs of vela-core or Mizzen 0.1 a record, which the new run can tell from its own.
func (r *Recorder) CloseJobs(ctx context.Context) error {
	t, records := r.d.Inventory().Current, map[live.Key]jobs.Record{}
	for _, entry := range t.Entries {
		if isManagedJob(entry) && inventory.MetadataOf(entry).Job.Step == "" {
			current, err := r.d.Client.read(ctx, inventory.RefOf(entry))
			if err != nil {
				continue // its step will meet the same error
			}
			records[inventory.KeyOf(entry)] = r.jobRecord(t, entry, current).Closed()
		}
	}
	if len(records) == 0 {
		return nil
	}
	return r.setJobRecords(ctx, t, records)
}

// jobRecord returns the record of an entry's Job, brought up to what the cluster shows. current is the live Job, or nil.
func (r *Recorder) jobRecord(t *inventory.Tracker, entry inventory.Entry, current *live.Object) jobs.Record {
	inv, record := r.d.Inventory(), inventory.MetadataOf(entry).Job
	if record.Phase == "" && r.d.Target.IsRollback() {
		return jobs.Record{Phase: jobs.Skipped} // the Job of that name may be the failed run's
	}
	seen := jobs.Sighting{Current: current, Now: time.Now()}
	if current == nil {
		seen.Deleted = r.d.shared.Cluster.DeletedJob(inventory.RefOf(entry))
		wasHealthy := inv.Instances().LastHealth(inv.Instances().IDOfEntry(entry)).Healthy
		seen.HadSucceeded = t != inv.Current || wasHealthy || workflow.Succeeded(r.d.Target.Workflow())
	}
	return jobs.Observe(record, seen)
}

// readEntry returns the object of an entry, or nil. In place of a Job that has ended and is gone, it returns a copy with the
// status of a completed one, or a *JobError.
func (d *Delivery) readEntry(ctx context.Context, t *inventory.Tracker, entry inventory.Entry) (*live.Object, error) {
	ref := inventory.RefOf(entry)
	object, err := d.Client.read(ctx, ref)
	if err != nil || !isManagedJob(entry) {
		return object, err
	}
	record := d.Recorder.jobRecord(t, entry, object)
	isGone := object == nil || object.Deleting || object.UID != record.UID
	switch {
	case !record.Phase.IsFinal() || !isGone:
		return object, nil
	case record.Phase.IsFailure():
		return nil, &JobError{Job: ref.Key, Phase: record.Phase}
	default:
		return jobs.Completed(ref, d.Target.Owner(), inventory.ManifestOf(entry))
	}
}
