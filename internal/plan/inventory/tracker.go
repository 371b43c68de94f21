package inventory

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// The annotations that Mizzen adds to a ResourceTracker.
const (
	// AnnotationAdopted marks a tracker that an earlier Application of the same name left behind, or has the value SetAside.
	AnnotationAdopted = oam.MizzenDomain + "/adopted"
	SetAside          = "set-aside"
	// AnnotationPartial marks a tracker that pruning has cut down to the objects that are left.
	AnnotationPartial = oam.MizzenDomain + "/partial"
	// AnnotationAbsentClusters lists, with commas, the clusters that have objects of earlier runs and were not members for the whole of this one.
	AnnotationAbsentClusters = oam.MizzenDomain + "/absent-clusters"
	// AnnotationRollback marks the tracker of a run that returns to a revision which has served before, until that run has succeeded.
	AnnotationRollback = oam.MizzenDomain + "/rollback"
	// AnnotationUnfinished marks a tracker whose revision has served before, and whose own run has not succeeded.
	AnnotationUnfinished = oam.MizzenDomain + "/unfinished"
	// AnnotationInstant marks the tracker that mizzen rollback --now has made, and says how far that has got.
	AnnotationInstant = oam.MizzenDomain + "/instant-rollback"
	// AnnotationRecord holds what a restore from a backup needs of status.
	AnnotationRecord = oam.MizzenDomain + "/record"
	// AnnotationFormat is "2" on a tracker that was made since Mizzen 0.1.
	AnnotationFormat = oam.MizzenDomain + "/format"
)

// Tracker is one version of a ResourceTracker, with its entries decoded. It is shared with a cache, and never changed.
type Tracker struct {
	Object  *v1beta1.ResourceTracker
	Entries []Entry
}

// Name returns the name of the ResourceTracker.
func (t *Tracker) Name() string { return t.Object.Name }

// Revision names the revision whose run made the tracker.
func (t *Tracker) Revision() string {
	return revision.FromLabel(t.Object.Labels[oam.LabelAppName], t.Object.Labels[oam.LabelAppRevision])
}

// PublishVersion is that of the run which the tracker belongs to, if it has one.
func (t *Tracker) PublishVersion() string { return t.Object.Annotations[oam.AnnotationPublishVersion] }

// Generation is that of the Application whose run made the tracker.
func (t *Tracker) Generation() int64 { return t.Object.Spec.ApplicationGeneration }

// IsVersioned reports whether the tracker holds the objects of one run.
func (t *Tracker) IsVersioned() bool { return t.Object.Spec.Type == v1beta1.TrackerVersioned }

// IsRoot reports whether the tracker holds the objects that outlive revisions.
func (t *Tracker) IsRoot() bool { return t.Object.Spec.Type == v1beta1.TrackerRoot }

// IsAdopted reports whether no run of this Application wants the tracker's objects, so that they are not repaired.
func (t *Tracker) IsAdopted() bool { return t.Object.Annotations[AnnotationAdopted] != "" }

// IsSetAside reports whether the tracker holds what its own run has stopped wanting.
func (t *Tracker) IsSetAside() bool { return t.Object.Annotations[AnnotationAdopted] == SetAside }

// IsWhole reports whether the tracker still lists all that one run of this Application recorded.
func (t *Tracker) IsWhole() bool {
	return t.IsVersioned() && !t.IsAdopted() && t.Object.Annotations[AnnotationPartial] == ""
}

// HasServed reports whether the tracker has all the manifests of a run that succeeded, so that a rollback can return to it.
func (t *Tracker) HasServed(history revision.History) bool {
	stored := history.Find(t.Revision())
	return stored != nil && stored.Status.Succeeded && t.IsWhole() && t.Object.Annotations[AnnotationUnfinished] == ""
}

// PredatesFormat2 reports whether vela-core or Mizzen 0.1 made the tracker. Stricter rules of repair wait for the next run.
func (t *Tracker) PredatesFormat2() bool { return t.Object.Annotations[AnnotationFormat] == "" }

// IsDeleting reports whether someone has asked to delete the tracker.
func (t *Tracker) IsDeleting() bool { return !t.Object.DeletionTimestamp.IsZero() }

// LooksCurrentToKubeVela reports whether vela-core would take the tracker for that of a run.
func (t *Tracker) LooksCurrentToKubeVela(generation int64, run revision.Run) bool {
	if run.PublishVersion != "" {
		return t.PublishVersion() == run.PublishVersion
	}
	return t.Generation() == generation
}

// Trackers are those of one Application, newest first.
type Trackers []*Tracker

// Sorted puts trackers in that order.
func Sorted(trackers []*Tracker) Trackers {
	inUse := func(t *Tracker) int {
		if t.IsDeleting() || t.IsAdopted() {
			return 0
		}
		return 1
	}
	return slices.SortedFunc(slices.Values(trackers), func(a, b *Tracker) int {
		return cmp.Or(
			cmp.Compare(b.Generation(), a.Generation()),
			cmp.Compare(inUse(b), inUse(a)),
			b.Object.CreationTimestamp.Compare(a.Object.CreationTimestamp.Time),
			cmp.Compare(len(b.Revision()), len(a.Revision())), // v10 comes after v9
			cmp.Compare(b.Revision(), a.Revision()),
		)
	})
}

// Where returns those for which keep is true.
func (ts Trackers) Where(keep func(*Tracker) bool) Trackers {
	return slices.DeleteFunc(slices.Clone(ts), func(t *Tracker) bool { return !keep(t) })
}

// First returns the newest for which is is true, or nil.
func (ts Trackers) First(is func(*Tracker) bool) *Tracker {
	if i := slices.IndexFunc(ts, is); i >= 0 {
		return ts[i]
	}
	return nil
}

// Named returns the tracker of a name, or nil.
func (ts Trackers) Named(name string) *Tracker {
	return ts.First(func(t *Tracker) bool { return t.Name() == name })
}

// Root returns the tracker of the objects that outlive revisions, or nil.
func (ts Trackers) Root() *Tracker { return ts.First((*Tracker).IsRoot) }

// OfRun returns the tracker of a run, or nil if the run has recorded nothing. generation is the Application's.
func (ts Trackers) OfRun(generation int64, run revision.Run) *Tracker {
	newest := true
	for _, t := range ts {
		if !t.IsVersioned() || t.IsAdopted() {
			continue
		}
		// A new generation that started no run leaves the run's tracker behind, but still the newest.
		if t.LooksCurrentToKubeVela(generation, run) || newest && t.Revision() == run.Revision {
			return t
		}
		newest = false
	}
	return nil
}

// Entries returns those of all the trackers.
func (ts Trackers) Entries() (entries []Entry) {
	for _, t := range ts {
		entries = append(entries, t.Entries...)
	}
	return entries
}

// Keys returns the objects that the trackers list.
func (ts Trackers) Keys() sets.Set[live.Key] {
	keys := sets.New[live.Key]()
	for _, t := range ts {
		for _, entry := range t.Entries {
			keys.Insert(KeyOf(entry))
		}
	}
	return keys
}

// Refs returns each object that the trackers list, once, unless a step has deleted it.
func (ts Trackers) Refs() (refs []live.Ref) {
	seen := sets.New[live.Key]()
	for _, entry := range ts.Entries() {
		if ref := RefOf(entry); !entry.Deleted && !seen.Has(ref.Key) {
			seen.Insert(ref.Key)
			refs = append(refs, ref)
		}
	}
	return refs
}

// EntriesFor returns every entry of one object.
func (ts Trackers) EntriesFor(key live.Key) (entries []Entry) {
	for _, t := range ts {
		for _, entry := range t.Entries {
			if entry.Name == key.Name && KeyOf(entry) == key {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// SensitiveKeys returns the objects, other than Secrets, that may hold a value from one.
func (ts Trackers) SensitiveKeys() sets.Set[live.Key] {
	keys := sets.New[live.Key]()
	for _, entry := range ts.Entries() {
		if MetadataOf(entry).Sensitive {
			keys.Insert(KeyOf(entry))
		}
	}
	return keys
}
