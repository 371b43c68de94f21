// Package repair decides which objects are brought back to their recorded manifests, and when to back off.
package repair

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/jobs"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Options is what bears on repair beside the inventory.
type Options struct {
	// ApplyOnce is the feature gate.
	ApplyOnce bool
	// Overtaken says that a later run than the target's has recorded objects.
	Overtaken bool
}

// IsRollingBack reports whether a rollback has yet to restore the good run's objects. To apply-once that is an update, and no repair.
func IsRollingBack(inv *inventory.Inventory) bool {
	if !inv.Target.IsPartialRollback() {
		return inv.Target.IsRollback() && inv.HasUnprunedRun()
	}
	// The other trackers stay for the other clusters. Pruning takes out of them the objects that have been restored.
	later := inv.Superseded().Where(func(t *inventory.Tracker) bool { return t.Revision() != inv.Target.Revision.Ref.Name })
	return inv.Current != nil && later.Keys().HasAny(inventory.Trackers{inv.Current}.Keys().UnsortedList()...)
}

// MayReplaceManifests reports whether repair may be the first to give an object its manifest, and so must remove what the one before had.
// That is so in a rollback, and when a run has recorded an object and then failed to write it.
func MayReplaceManifests(inv *inventory.Inventory) bool {
	return IsRollingBack(inv) || inv.HasUnprunedRun() && !workflow.Succeeded(inv.Target.App.Status.Workflow)
}

// Refreshes reports whether the objects of PostDispatch traits are rendered again after their run has succeeded.
func Refreshes(target *revision.Target, applyOnceGate bool) bool {
	return !applyOnceGate && !target.Rules().AppliesOnce()
}

// Object is one to compare with the manifest of its entry.
type Object struct {
	Tracker *inventory.Tracker
	Entry   inventory.Entry
}

// Plan returns each object that is kept in repair, with the newest entry that has been recorded for it.
func Plan(inv *inventory.Inventory, options Options) (objects []Object) {
	seen := sets.New[live.Key]()
	for _, t := range trackers(inv, options).Where(func(t *inventory.Tracker) bool { return !t.IsAdopted() }) {
		for _, entry := range inventory.LastOfEach(t.Entries) {
			key := inventory.KeyOf(entry)
			if !seen.Has(key) && inventory.HasManifest(entry) && !isLeftByRollback(inv, entry) && !isLeftByPartialRollback(inv, t, key, options) {
				objects = append(objects, Object{Tracker: t, Entry: entry})
			}
			seen.Insert(key)
		}
	}
	return objects
}

func trackers(inv *inventory.Inventory, options Options) inventory.Trackers {
	target := inv.Target
	run := target.App.Status.Workflow
	// Without the revision, the spec may not be the one whose policies the objects were delivered under.
	if target.Revision == nil && (run == nil || len(target.App.Spec.Policies) > 0) {
		return nil
	}
	switch {
	case target.IsPartialRollback() && (IsRollingBack(inv) || !target.Rules().AppliesOnce()):
		return append(inv.Wanted(), inv.Superseded()...)
	case IsRollingBack(inv):
		return inv.Wanted()
	case target.Rules().AppliesOnce(), options.ApplyOnce && (run == nil || run.Finished):
		return nil
	case options.ApplyOnce, target.IsRollback():
		// A step that waits for a deleted object would wait for ever. With an apply-once policy the step creates it again.
		// With the ApplyOnce feature gate, repair does.
		return inv.Wanted()
	case workflow.Succeeded(run) && !options.Overtaken && workflow.StepSkippedByError(run) == "":
		return inv.Wanted()
	default:
		return append(inv.Wanted(), inv.Superseded()...) // the objects of earlier runs serve until a run succeeds
	}
}

// isLeftByRollback reports whether the entry is a Job's, and the Job of that name may be a later revision's.
func isLeftByRollback(inv *inventory.Inventory, entry inventory.Entry) bool {
	return inventory.KeyOf(entry).GroupKind == jobs.Kind && (inv.Target.IsRollback() || inventory.MetadataOf(entry).Job.Phase == jobs.Skipped)
}

// isLeftByPartialRollback reports whether an object of another run is on its way out, or may be meant to keep its drift.
func isLeftByPartialRollback(inv *inventory.Inventory, t *inventory.Tracker, key live.Key, options Options) bool {
	target := inv.Target
	if !target.IsPartialRollback() || t == inv.Current || !t.IsVersioned() {
		return false
	}
	return target.IsRestoredOn(key.Cluster) || target.KeepsDrift() || options.ApplyOnce
}

// MayCreate reports whether repair may create the object, or create it again. That would run a Job once more.
func (o Object) MayCreate() bool { return inventory.KeyOf(o.Entry).GroupKind != jobs.Kind }

// Treatment returns what the policies say of the object.
func (o Object) Treatment(inv *inventory.Inventory, manifest []byte) policy.Treatment {
	treatment := inv.TreatmentOfEntry(o.Entry, manifest)
	if kept := treatment.Kept; IsRollingBack(inv) {
		treatment.Kept = policy.Kept{OnRepair: kept.OnUpdate, Whole: kept.Whole, Paths: kept.Paths}
	}
	return treatment
}
