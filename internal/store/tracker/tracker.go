package tracker

import (
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
)

const (
	// annotationAdopted marks a tracker that an earlier Application of the same name left behind.
	annotationAdopted = oam.MizzenDomain + "/adopted"
	// annotationPartial marks a tracker that a sweep has cut down to the objects that are left.
	annotationPartial = oam.MizzenDomain + "/partial"
)

// Tracker is a ResourceTracker with its entries decoded.
type Tracker struct {
	// Entries are shared with the cache, and must not be changed.
	Entries []v1beta1.ManagedResource

	object *v1beta1.ResourceTracker
}

// Name returns the name of the ResourceTracker.
func (t *Tracker) Name() string { return t.object.Name }

// Revision names the revision whose run made the tracker.
func (t *Tracker) Revision() string { return t.object.Labels[oam.LabelAppRevision] }

// IsVersioned reports whether the tracker holds the objects of one run.
func (t *Tracker) IsVersioned() bool { return t.object.Spec.Type == v1beta1.TrackerVersioned }

// IsAdopted reports whether the tracker's entries were wanted by an earlier Application only.
func (t *Tracker) IsAdopted() bool { return t.object.Annotations[annotationAdopted] != "" }

// IsRoot reports whether the tracker holds the objects that outlive revisions.
func (t *Tracker) IsRoot() bool { return t.object.Spec.Type == v1beta1.TrackerRoot }

// IsWhole reports whether the tracker still lists all that one run of this Application recorded.
func (t *Tracker) IsWhole() bool {
	return t.IsVersioned() && !t.IsAdopted() && t.object.Annotations[annotationPartial] == ""
}

func (t *Tracker) generation() int64 { return t.object.Spec.ApplicationGeneration }

// PublishVersion is that of the run which the tracker belongs to, if it has one.
func (t *Tracker) PublishVersion() string { return t.publishVersion() }

func (t *Tracker) publishVersion() string { return t.object.Annotations[oam.AnnotationPublishVersion] }

func (t *Tracker) isDeleting() bool { return !t.object.DeletionTimestamp.IsZero() }

// KeyOf identifies the object of an entry.
func KeyOf(entry v1beta1.ManagedResource) live.Key {
	return live.RefFrom(entry.ClusterObjectReference).Key
}

// merge returns entries with added put in. When several components render one object, each keeps an entry, so
// that each can be judged healthy, but only the last entry has a manifest: repair must have one goal.
func merge(entries, added []v1beta1.ManagedResource) []v1beta1.ManagedResource {
	all := slices.Concat(entries, added)
	lastOfAuthor, lastOfObject := make(map[Author]int, len(all)), make(map[live.Key]int, len(all))
	for i, entry := range all {
		lastOfAuthor[AuthorOf(entry)] = i
		lastOfObject[KeyOf(entry)] = i
	}
	merged := make([]v1beta1.ManagedResource, 0, len(lastOfAuthor))
	for i, entry := range all {
		if lastOfAuthor[AuthorOf(entry)] != i {
			continue
		}
		if lastOfObject[KeyOf(entry)] != i {
			entry.Raw = nil
		}
		merged = append(merged, entry)
	}
	return merged
}
