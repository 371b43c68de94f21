// Package inventory says which objects an Application has delivered, and what is recorded of each.
//
// An Inventory is a value made from one version of the trackers. Package tracker reads and writes those.
package inventory

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Inventory is an Application's trackers, seen from one run. It is never changed, and is safe for concurrent use.
type Inventory struct {
	Target *revision.Target
	All    Trackers
	// Current is the run's tracker. It is nil until the run has recorded something.
	Current *Tracker

	services  []v1beta1.ComponentStatus
	instances func() *Instances
	workloads func() map[InstanceID]live.Ref
}

// New returns the inventory of a target.
func New(target *revision.Target, trackers Trackers) *Inventory {
	inv := &Inventory{Target: target, All: trackers, Current: trackers.OfRun(target.App.Generation, target.Run), services: target.App.Status.Services}
	inv.instances = sync.OnceValue(func() *Instances { return inv.instancesIn(inv.Current, inv.RunEntries()) })
	inv.workloads = sync.OnceValue(inv.newestWorkloads)
	return inv
}

// AfterRun returns the inventory as it will be once a run has recorded entries. isNew says that the run gets a tracker of its own.
func (inv *Inventory) AfterRun(entries []Entry, isNew bool) *Inventory {
	next := &Tracker{Object: &v1beta1.ResourceTracker{Spec: v1beta1.ResourceTrackerSpec{Type: v1beta1.TrackerVersioned}}, Entries: entries}
	others := inv.All
	if !isNew && inv.Current != nil {
		next = &Tracker{Object: inv.Current.Object, Entries: Merge(inv.Current.Entries, entries)}
		others = inv.All.Where(func(t *Tracker) bool { return t != inv.Current })
	}
	after := New(inv.Target, append(Trackers{next}, others...))
	after.Current = next
	return after
}

// Wanted returns the trackers that a successful run keeps: its own, and the root tracker.
func (inv *Inventory) Wanted() Trackers {
	return inv.All.Where(func(t *Tracker) bool { return !t.IsVersioned() || t == inv.Current })
}

// Superseded returns the trackers of other runs.
func (inv *Inventory) Superseded() Trackers {
	return inv.All.Where(func(t *Tracker) bool { return t.IsVersioned() && t != inv.Current })
}

// HasUnprunedRun reports whether another run's tracker is left that pruning has not been through.
func (inv *Inventory) HasUnprunedRun() bool { return inv.Superseded().First((*Tracker).IsWhole) != nil }

// IsOvertaken reports whether a later run than this one has recorded objects, as when its status was never stored.
func (inv *Inventory) IsOvertaken() bool {
	return inv.Current == nil && slices.ContainsFunc(inv.All, func(t *Tracker) bool {
		isLaterRun := t.IsVersioned() && !t.IsAdopted() && revision.Number(t.Revision()) > revision.Number(inv.Target.Run.Revision)
		return isLaterRun || t.Generation() > inv.Target.App.Status.ObservedGeneration
	})
}

// LastGood returns the tracker of the newest other revision that succeeded and can still be rolled back to, or nil.
func (inv *Inventory) LastGood(history revision.History) *Tracker {
	return inv.All.First(func(t *Tracker) bool { return t.HasServed(history) && t.Revision() != inv.Target.Run.Revision })
}

// Annotation returns one of the run's tracker.
func (inv *Inventory) Annotation(key string) string {
	if inv.Current == nil {
		return ""
	}
	return inv.Current.Object.Annotations[key]
}

// AbsentClusters returns the clusters that were not members for the whole of the run.
func (inv *Inventory) AbsentClusters() sets.Set[string] {
	return sets.New(strings.Split(inv.Annotation(AnnotationAbsentClusters), ",")...).Delete("")
}

// Recorded returns, for each object in the run's tracker, the entry that has its manifest.
func (inv *Inventory) Recorded() map[live.Key]Entry {
	recorded := map[live.Key]Entry{}
	if inv.Current != nil {
		for _, entry := range inv.Current.Entries {
			recorded[KeyOf(entry)] = entry
		}
	}
	return recorded
}

// RunEntries returns all that the run has recorded. vela-core records an object that outlives revisions in the root tracker alone.
func (inv *Inventory) RunEntries() []Entry {
	if inv.Current == nil {
		return nil
	}
	root := inv.All.Root()
	if root == nil || root.IsAdopted() {
		return inv.Current.Entries
	}
	entries, listed := slices.Clone(inv.Current.Entries), Trackers{inv.Current}.Keys()
	for _, entry := range root.Entries {
		if !listed.Has(KeyOf(entry)) && !MetadataOf(entry).Lasting && inv.isOfRun(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// isOfRun reports whether the run wants an object that vela-core has put into the root tracker.
func (inv *Inventory) isOfRun(entry Entry) bool {
	if entry.Raw != nil {
		label := policy.PartialObject(entry.Raw.Raw).GetLabels()[oam.LabelAppRevision]
		return label != "" && label == inv.Current.Object.Labels[oam.LabelAppRevision]
	}
	// Under apply-once it records no manifest. Mizzen would have recorded a hash, so this tells whose run it is.
	if inv.Target.Revision == nil || slices.ContainsFunc(inv.Current.Entries, func(own Entry) bool { return own.Raw != nil || HasMetadata(own) }) {
		return false
	}
	return slices.ContainsFunc(inv.Target.Spec().Components, func(component v1beta1.Component) bool {
		hasTrait := slices.ContainsFunc(component.Traits, func(trait v1beta1.Trait) bool { return trait.Type == entry.Trait })
		return component.Name == entry.Component && (entry.Trait == "" || entry.Trait == oam.AuxiliaryWorkload || hasTrait)
	})
}

// AppliedResources returns the run's objects as status lists them.
func (inv *Inventory) AppliedResources() (applied []v1beta1.ClusterObjectReference) {
	succeeded := workflow.Succeeded(inv.Target.App.Status.Workflow)
	for _, entry := range LastOfEach(inv.RunEntries()) {
		if entry.Deleted {
			continue
		}
		entry.FieldPath, entry.Creator = "", cmp.Or(entry.Creator, "workflow")
		if succeeded {
			entry.Creator = ""
		}
		applied = append(applied, entry.ClusterObjectReference)
	}
	return applied
}

// Untracked returns those of the objects that status lists which the run's trackers do not.
func (inv *Inventory) Untracked(listed []Entry) []Entry {
	tracked := append(inv.Wanted(), inv.All.Where((*Tracker).IsSetAside)...).Keys()
	return slices.DeleteFunc(slices.Clone(listed), func(entry Entry) bool { return tracked.Has(KeyOf(entry)) })
}

// HasObject reports whether a tracker, or else status, lists an object of that kind and name.
func (inv *Inventory) HasObject(kind, name string) bool {
	matches := func(ref v1beta1.ClusterObjectReference) bool { return ref.Kind == kind && ref.Name == name }
	return slices.ContainsFunc(inv.Target.App.Status.AppliedResources, matches) || slices.ContainsFunc(inv.All, func(t *Tracker) bool {
		return slices.ContainsFunc(t.Entries, func(entry Entry) bool { return matches(entry.ClusterObjectReference) })
	})
}

// Workload returns the workload that the newest run to deliver an instance has applied for it.
func (inv *Inventory) Workload(instance render.Instance) (ref live.Ref, found bool) {
	ref, found = inv.workloads()[NewInstanceID(inv.Target.App.Namespace, instance.Component.Name, instance.Placement)]
	return ref, found
}

func (inv *Inventory) newestWorkloads() map[InstanceID]live.Ref {
	workloads := map[InstanceID]live.Ref{}
	for _, t := range slices.Backward(inv.All) {
		instances := inv.instancesIn(t, nil)
		for _, entry := range slices.Backward(t.Entries) {
			if entry.Trait == "" && IsOfComponent(entry) {
				workloads[instances.IDOfEntry(entry)] = RefOf(entry)
			}
		}
	}
	return workloads
}

// Instances returns the run's entries by the instance that rendered them.
func (inv *Inventory) Instances() *Instances { return inv.instances() }

// HasStage reports whether the run has recorded any object of one of an instance's stages.
func (inv *Inventory) HasStage(instance render.Instance, stage v1beta1.Stage) bool {
	in := inv.Instances()
	return slices.ContainsFunc(in.EntriesOf(in.IDOf(instance)), func(entry Entry) bool { return inv.Target.StageOf(instance.Component, entry.Trait) == stage })
}

// Members returns the member clusters to which the run has delivered, by its tracker or by status.
func (inv *Inventory) Members() sets.Set[string] {
	members := sets.New[string]()
	for _, id := range inv.Instances().IDs() {
		members.Insert(id.Cluster)
	}
	for _, applied := range inv.Target.App.Status.AppliedResources {
		members.Insert(live.ClusterName(applied.Cluster))
	}
	return members.Delete("")
}

// StillServing returns the instances of earlier runs that this run has not replaced, newest run first.
func (inv *Inventory) StillServing() (earlier []*Instances) {
	replacedObjects, replaced := Trackers{}.Keys(), sets.New(inv.Instances().IDs()...)
	for _, entry := range inv.RunEntries() {
		replacedObjects.Insert(KeyOf(entry))
	}
	for _, t := range inv.Superseded().Where(func(t *Tracker) bool { return !t.IsAdopted() }) {
		all := inv.instancesIn(t, nil)
		serving := slices.DeleteFunc(slices.Clone(t.Entries), func(entry Entry) bool {
			isPruned := !t.IsWhole() && entry.Raw == nil && !HasCompanion(entry)
			isMoved := entry.Trait == "" && replacedObjects.Has(KeyOf(entry)) // another instance has its workload now
			if isMoved {
				replaced.Insert(all.IDOfEntry(entry))
			}
			return isPruned
		})
		serving = slices.DeleteFunc(serving, func(entry Entry) bool { return replaced.Has(all.IDOfEntry(entry)) })
		if instances := inv.instancesIn(t, serving); len(instances.IDs()) > 0 {
			earlier = append(earlier, instances)
			replaced.Insert(instances.IDs()...)
		}
		replacedObjects = replacedObjects.Union(Trackers{t}.Keys())
	}
	return earlier
}

// Recording is one entry with its tracker.
type Recording struct {
	Tracker *Tracker
	Entry   Entry
}

// History returns, for each object, the entries that have a manifest of it, newest first.
func (inv *Inventory) History() map[live.Key][]Recording {
	history := map[live.Key][]Recording{}
	for _, t := range inv.All {
		for _, entry := range LastOfEach(t.Entries) {
			if key := KeyOf(entry); HasManifest(entry) {
				history[key] = append(history[key], Recording{t, entry})
			}
		}
	}
	return history
}
