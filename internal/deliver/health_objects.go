package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/jobs"
)

// liveObjects is what the cluster has of one instance.
type liveObjects struct {
	objects []health.Object
	// problems are those that no health policy gets to see.
	problems []objectProblem

	// placed has the same objects as objects, and workload is the main one of them.
	placed   []placedObject
	workload *live.Object
	// removed says that a step has deleted the workload, and completed that it is a Job which has succeeded and is gone.
	removed, completed bool
	sensitive          bool
	// helmState says what a Helm release that is not deployed is doing.
	helmState     string
	failedJob     error
	droppedFields []string
}

type placedObject struct {
	*live.Object
	cluster string
}

type objectProblem struct{ trait, message string }

func (c *healthChecker) read(ctx context.Context, in *inventory.Instances, id inventory.InstanceID) (found liveObjects) {
	for _, entry := range in.EntriesOf(id) {
		if entry.Deleted {
			found.removed = found.removed || entry.Trait == ""
			continue
		}
		ref := inventory.RefOf(entry)
		object, usable, err := c.readUsable(ctx, in.Tracker, entry)
		if failure := c.failedJob(entry, object, err); failure != nil {
			found.failedJob = failure
		}
		var problem string
		switch {
		case err != nil:
			problem = err.Error()
		case object == nil:
			problem = fmt.Sprintf("%s is missing", ref)
		case !usable:
			problem = fmt.Sprintf("%s no longer belongs to this Application", ref)
		case object.Deleting:
			problem = fmt.Sprintf("%s is being deleted", ref)
		case object.Helm.Unfinished != "":
			problem, found.helmState = object.Helm.Unfinished, object.Helm.Unfinished
		default:
			found.add(entry, object)
			continue
		}
		found.problems = append(found.problems, objectProblem{entry.Trait, problem})
	}
	return found
}

// failedJob returns an error if the entry is of a Job that has failed in this run. object and err are what reading it has given.
func (c *healthChecker) failedJob(entry inventory.Entry, object *live.Object, err error) *JobError {
	failure, isGone := errors.AsType[*JobError](err)
	if !isGone && (object == nil || !object.Job.Failed) {
		return nil
	}
	// While the record says Creating, the live Job is an earlier run's.
	if record := inventory.MetadataOf(entry).Job; !record.IsOf(c.d.Target.App.Status.Workflow) || !isGone && record.Phase == jobs.Creating {
		return nil
	}
	return cmp.Or(failure, &JobError{Job: inventory.KeyOf(entry), Phase: jobs.Failed})
}

func (l *liveObjects) add(entry inventory.Entry, object *live.Object) {
	ref, metadata := inventory.RefOf(entry), inventory.MetadataOf(entry)
	key, traitIndex := inventory.OutputOf(entry, object)
	l.objects = append(l.objects, health.Object{Trait: entry.Trait, Key: key, TraitIndex: traitIndex, JSON: object.JSON, Sensitive: metadata.Sensitive})
	l.placed, l.sensitive = append(l.placed, placedObject{object, ref.Cluster}), l.sensitive || metadata.Sensitive
	if entry.Trait == "" {
		l.workload, l.completed = object, object.Job.Succeeded && object.UID == ""
	}
	if paths := object.DroppedFields(); len(paths) > 0 {
		if metadata.Sensitive {
			paths = []string{"some fields"} // their names may be computed
		}
		l.droppedFields = append(l.droppedFields, fmt.Sprintf("%s: the API server drops %s", ref, strings.Join(paths, ", ")))
	}
}

// readUsable returns the object of an entry, and reports whether it is the Application's to rely on.
func (c *healthChecker) readUsable(ctx context.Context, t *inventory.Tracker, entry inventory.Entry) (object *live.Object, usable bool, err error) {
	d, ref := c.d, inventory.RefOf(entry)
	object, err = d.readEntry(ctx, t, entry)
	if err != nil || object != nil && object.IsHeldBy(d.Target.Owner()) {
		return object, true, err
	}
	if !d.Inventory().TreatmentOfEntry(entry, inventory.ManifestOf(entry)).ReadOnly {
		return object, false, nil
	}
	if object != nil && object.Owner.Name != "" {
		// The watch that woke this reconcile may be ahead of the one that the object came from, which wakes only its owner.
		object, err = d.Client.Fetch(ctx, ref)
		if err != nil {
			return nil, true, fmt.Errorf("reading %s: %w", ref, err)
		}
	}
	d.setup.Waits.ForObject(ref, object)
	return object, true, nil
}

// amend puts into a status what its health policies could not see. last is what status said before.
func (l *liveObjects) amend(s *v1beta1.ComponentStatus, last v1beta1.ComponentStatus) {
	hasOtherOutputs := slices.ContainsFunc(l.objects, func(object health.Object) bool { return object.Trait == oam.AuxiliaryWorkload })
	switch {
	case l.removed && last.Healthy:
		*s = *last.DeepCopy()
	case l.removed:
		s.Healthy, s.WorkloadHealthy, s.Message, s.Traits = true, true, "Removed by a step", nil
	case l.completed && !s.WorkloadHealthy && !hasOtherOutputs:
		// The policy reads more of a Job than is recorded.
		s.WorkloadHealthy, s.Message = true, "The Job has succeeded"
		s.Healthy = !slices.ContainsFunc(s.Traits, func(trait v1beta1.TraitStatus) bool { return !trait.Healthy })
	}
	for _, problem := range slices.Backward(l.problems) {
		s.Healthy, s.Message = false, problem.message
		if i := slices.IndexFunc(s.Traits, func(trait v1beta1.TraitStatus) bool { return trait.Type == problem.trait }); i >= 0 {
			s.Traits[i].Healthy, s.Traits[i].Message = false, problem.message
		} else {
			s.WorkloadHealthy = false
		}
	}
}
