package tracker

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Run says which run of an Application is meant.
type Run struct {
	Revision       string
	PublishVersion string
	// ValuesSuffix follows Revision in the key of a run whose charts take values from other objects.
	ValuesSuffix string
}

// Ledger is all the trackers of one Application, for the length of one reconcile.
type Ledger struct {
	store *Store
	app   *v1beta1.Application
	// trackers are sorted newest first.
	trackers []*Tracker
	// hasAuthor is set by RecordAuthor.
	hasAuthor bool
}

// All returns the trackers, newest first.
func (l *Ledger) All() []*Tracker { return slices.Clone(l.trackers) }

// Current returns the tracker of a run, or nil if the run has recorded nothing.
func (l *Ledger) Current(run Run) *Tracker {
	newest := true
	for _, t := range l.trackers {
		if !t.IsVersioned() || t.IsAdopted() {
			continue
		}
		// A generation bump that started no run leaves the run's tracker behind, but still the newest.
		if l.isCurrentToKubeVela(t, run) || newest && t.Revision() == run.Revision {
			return t
		}
		newest = false
	}
	return nil
}

func (l *Ledger) isCurrentToKubeVela(t *Tracker, run Run) bool {
	if run.PublishVersion != "" {
		return t.publishVersion() == run.PublishVersion
	}
	return t.generation() == l.app.Generation
}

// Begin makes history of the trackers that would pass for a new run's, as after a change that left the generation alone.
func (l *Ledger) Begin(ctx context.Context, run Run) error {
	if len(l.trackers) > 0 && l.trackers[0].Revision() == run.Revision {
		return l.demote(ctx, run, l.trackers[0])
	}
	return l.demote(ctx, run, nil)
}

func (l *Ledger) demote(ctx context.Context, run Run, except *Tracker) error {
	for _, t := range l.All() {
		if !t.IsVersioned() || t == except || t.generation() < l.app.Generation && !l.isCurrentToKubeVela(t, run) {
			continue
		}
		err := l.update(ctx, t, func(object *v1beta1.ResourceTracker) {
			object.Spec.ApplicationGeneration = min(t.generation(), l.app.Generation-1)
			if t.publishVersion() == run.PublishVersion {
				delete(object.Annotations, oam.AnnotationPublishVersion)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Align makes the run's tracker the one that vela-core would take as current. Otherwise, after an edit that
// started no run, going back to vela-core would delete every object.
func (l *Ledger) Align(ctx context.Context, run Run) error {
	return l.makeCurrent(ctx, l.Current(run), run)
}

func (l *Ledger) makeCurrent(ctx context.Context, t *Tracker, run Run) error {
	if t == nil || t.generation() == l.app.Generation && t.publishVersion() == run.PublishVersion {
		return nil
	}
	return l.update(ctx, t, func(object *v1beta1.ResourceTracker) {
		object.Spec.ApplicationGeneration = l.app.Generation
		setPublishVersion(object, run)
	})
}

// Promote makes the newest tracker of an earlier revision the run's, and history of the one that was.
func (l *Ledger) Promote(ctx context.Context, run Run, revisionName string) error {
	i := slices.IndexFunc(l.trackers, func(t *Tracker) bool { return t.IsWhole() && t.Revision() == revisionName })
	if i < 0 {
		return fmt.Errorf("revision %s has no tracker", revisionName)
	}
	promoted := l.trackers[i]
	if err := l.makeCurrent(ctx, promoted, run); err != nil {
		return err
	}
	return l.demote(ctx, run, promoted)
}

// Record adds entries to the run's tracker, which it creates if need be. It writes nothing if they are there already.
func (l *Ledger) Record(ctx context.Context, run Run, entries []v1beta1.ManagedResource) error {
	t := l.Current(run)
	if len(entries) == 0 {
		return nil
	}
	if t == nil {
		return l.create(ctx, l.newVersioned(run), merge(nil, entries))
	}
	return l.rewrite(ctx, t, merge(t.Entries, entries), false)
}

// MarkDeleted notes that a step removes an object, wherever repair would find its manifest. spared says that it may live on.
func (l *Ledger) MarkDeleted(ctx context.Context, key live.Key, spared bool) error {
	for _, t := range l.All() {
		entries := slices.Clone(t.Entries)
		for i, entry := range entries {
			if KeyOf(entry) != key {
				continue
			}
			if entries[i].Deleted = true; spared {
				notes := NotesOf(entry)
				notes.Spared = true
				entries[i].FieldPath, entries[i].Raw = notes.FieldPath(), nil
			}
		}
		if err := l.Rewrite(ctx, t, entries); err != nil {
			return err
		}
	}
	return nil
}

// Rewrite replaces a tracker's entries. The objects that it leaves out must be gone, released or listed in another.
func (l *Ledger) Rewrite(ctx context.Context, t *Tracker, entries []v1beta1.ManagedResource) error {
	return l.rewrite(ctx, t, entries, t.object.Annotations[annotationPartial] != "")
}

// Cut is Rewrite for a tracker that a sweep could not empty. No rollback returns to it.
func (l *Ledger) Cut(ctx context.Context, t *Tracker, entries []v1beta1.ManagedResource) error {
	return l.rewrite(ctx, t, entries, true)
}

func (l *Ledger) rewrite(ctx context.Context, t *Tracker, entries []v1beta1.ManagedResource, partial bool) error {
	if equality.Semantic.DeepEqual(entries, t.Entries) {
		return nil
	}
	object := t.object.DeepCopy()
	if delete(object.Annotations, annotationPartial); partial {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, annotationPartial, "true")
	}
	if err := l.store.setEntries(object, entries); err != nil {
		return err
	}
	if err := l.save(ctx, t, object); err != nil {
		return err
	}
	t.Entries = entries
	return nil
}

// IsOvertaken reports whether a later run than this one has recorded objects, as when its status was never stored.
func (l *Ledger) IsOvertaken(run Run) bool {
	return l.Current(run) == nil && slices.ContainsFunc(l.trackers, func(t *Tracker) bool {
		return t.IsVersioned() && !t.IsAdopted() && revision.Number(t.Revision()) > revision.Number(run.Revision) || t.generation() > l.app.Status.ObservedGeneration
	})
}

// Strays returns the trackers that another Application of the same name made.
func (l *Ledger) Strays() []*Tracker {
	return slices.DeleteFunc(l.All(), func(t *Tracker) bool {
		uid := t.object.Labels[oam.LabelAppUID]
		return uid == "" || uid == string(l.app.UID)
	})
}

// Adopt takes a stray tracker as history, so that its objects are kept if a run wants them and removed if not.
func (l *Ledger) Adopt(ctx context.Context, t *Tracker) error {
	return l.update(ctx, t, func(object *v1beta1.ResourceTracker) {
		object.Labels[oam.LabelAppUID] = string(l.app.UID)
		object.Spec.ApplicationGeneration = 0
		setPublishVersion(object, Run{})
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, annotationAdopted, "true")
	})
}

// Rescue replaces trackers that someone has asked to delete while they are still needed. Their objects stay.
func (l *Ledger) Rescue(ctx context.Context, run Run) error {
	for _, t := range l.All() {
		if !t.isDeleting() || t != l.Current(run) && !t.IsRoot() {
			continue
		}
		replaced := slices.ContainsFunc(l.trackers, func(other *Tracker) bool {
			return !other.isDeleting() && other.object.Spec.Type == t.object.Spec.Type && equality.Semantic.DeepEqual(other.Entries, t.Entries) &&
				other.generation() == t.generation()
		})
		if !replaced {
			old := t.object.DeepCopy()
			replacement := &v1beta1.ResourceTracker{Spec: old.Spec, ObjectMeta: metav1.ObjectMeta{
				Name: old.Name, Labels: old.Labels, Annotations: old.Annotations, Finalizers: []string{oam.FinalizerTracker}}}
			if err := l.create(ctx, replacement, t.Entries); err != nil {
				return err
			}
		}
		if err := l.Drop(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// Drop deletes a tracker. Its objects must be gone, released or listed in another.
func (l *Ledger) Drop(ctx context.Context, t *Tracker) error {
	object := t.object.DeepCopy()
	var err error
	if controllerutil.RemoveFinalizer(object, oam.FinalizerTracker) {
		err = l.store.client.Patch(ctx, object, client.MergeFromWithOptions(t.object, client.MergeFromWithOptimisticLock{}))
	}
	if err == nil && !t.isDeleting() {
		err = l.store.client.Delete(ctx, object, client.Preconditions{UID: &object.UID, ResourceVersion: &object.ResourceVersion})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting tracker %s: %w", t.Name(), err)
	}
	l.store.records.Removed(t.object)
	l.trackers = slices.DeleteFunc(l.trackers, func(other *Tracker) bool { return other == t })
	return nil
}

func (l *Ledger) update(ctx context.Context, t *Tracker, change func(*v1beta1.ResourceTracker)) error {
	object := t.object.DeepCopy()
	change(object)
	return l.save(ctx, t, object)
}

func (l *Ledger) save(ctx context.Context, t *Tracker, object *v1beta1.ResourceTracker) error {
	if err := l.store.client.Update(ctx, object); err != nil {
		return fmt.Errorf("updating tracker %s: %w", t.Name(), err)
	}
	l.store.records.Wrote(object)
	t.object = object
	l.sort()
	return nil
}

func (l *Ledger) sort() {
	lateness := func(t *Tracker) int {
		if t.isDeleting() || t.IsAdopted() {
			return 0
		}
		return 1
	}
	slices.SortFunc(l.trackers, func(a, b *Tracker) int {
		return cmp.Or(
			cmp.Compare(b.generation(), a.generation()),
			cmp.Compare(lateness(b), lateness(a)),
			b.object.CreationTimestamp.Compare(a.object.CreationTimestamp.Time),
			cmp.Compare(len(b.Revision()), len(a.Revision())), // v10 comes after v9
			cmp.Compare(b.Revision(), a.Revision()),
		)
	})
}
