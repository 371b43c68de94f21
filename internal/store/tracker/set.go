package tracker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/delta"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Set is the trackers of one Application, for the length of one reconcile. Each write replaces the tracker that it is about,
// so a *inventory.Tracker from before names that tracker, and no longer has its content.
type Set struct {
	store    *Store
	app      *v1beta1.Application
	trackers inventory.Trackers
	// hasAuthor is set by RecordAuthor.
	hasAuthor bool
	// history is set by CarryHistory.
	history revision.History
}

// All returns the trackers as they are now.
func (s *Set) All() inventory.Trackers { return s.trackers }

// OfRun returns the tracker of a run, or nil.
func (s *Set) OfRun(run revision.Run) *inventory.Tracker {
	return s.trackers.OfRun(s.app.Generation, run)
}

// Reload reads the trackers from the server. Whatever deletes must start from here.
func (s *Set) Reload(ctx context.Context) error {
	fresh, err := s.store.LoadFresh(ctx, s.app)
	if err == nil {
		s.trackers = fresh.trackers
	}
	return err
}

// Record adds entries to the run's tracker, which it creates if need be. It writes nothing if they are there already.
func (s *Set) Record(ctx context.Context, run revision.Run, entries []inventory.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	t := s.OfRun(run)
	if t == nil {
		return s.create(ctx, s.newVersioned(run), inventory.Merge(nil, entries))
	}
	return s.rewrite(ctx, t, inventory.Merge(t.Entries, entries), false)
}

// Amend changes the entries of a tracker, each by itself. It writes nothing if none changes.
func (s *Set) Amend(ctx context.Context, t *inventory.Tracker, change func(inventory.Entry) inventory.Entry) error {
	entries := slices.Clone(s.latest(t).Entries)
	for i, entry := range entries {
		entries[i] = change(entry)
	}
	return s.Rewrite(ctx, t, entries)
}

// MarkDeleted notes that a step removes an object, wherever repair would find its manifest. livesOn says that it may live on.
func (s *Set) MarkDeleted(ctx context.Context, key live.Key, livesOn bool) error {
	for _, t := range s.trackers {
		err := s.Amend(ctx, t, func(entry inventory.Entry) inventory.Entry {
			if inventory.KeyOf(entry) != key {
				return entry
			}
			entry.Deleted = true
			if !livesOn {
				return entry
			}
			entry.Raw = nil
			return inventory.Amended(entry, func(m *inventory.Metadata) { m.LivesOn = true })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Rewrite replaces a tracker's entries. The objects that it leaves out must be gone, released or listed in another.
func (s *Set) Rewrite(ctx context.Context, t *inventory.Tracker, entries []inventory.Entry) error {
	return s.rewrite(ctx, t, entries, s.latest(t).Object.Annotations[inventory.AnnotationPartial] != "")
}

// Cut is Rewrite for a tracker that pruning could not empty. No rollback returns to it.
func (s *Set) Cut(ctx context.Context, t *inventory.Tracker, entries []inventory.Entry) error {
	return s.rewrite(ctx, t, entries, true)
}

func (s *Set) rewrite(ctx context.Context, t *inventory.Tracker, entries []inventory.Entry, partial bool) error {
	t = s.latest(t)
	if equality.Semantic.DeepEqual(entries, t.Entries) {
		return nil
	}
	object := t.Object.DeepCopy()
	delete(object.Annotations, inventory.AnnotationPartial)
	if partial {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, inventory.AnnotationPartial, "true")
	}
	if err := s.store.setEntries(object, entries); err != nil {
		return err
	}
	// Each step of a run adds its entries. Compressed ones are one value, and can only be sent whole.
	before, after := t.Object.Spec.ManagedResources, object.Spec.ManagedResources
	change := delta.Change[[]inventory.Entry]{ResourceVersion: object.ResourceVersion, Path: "/spec/managedResources", Before: before, After: after}
	if maps.Equal(t.Object.Annotations, object.Annotations) {
		change.Items = min(len(before), len(after))
	}
	err := change.Write(
		func(patch client.Patch) error { return s.store.client.Patch(ctx, object, patch) },
		func() error { return s.store.client.Update(ctx, object) })
	return s.saved(object, entries, err)
}

// Annotate sets an annotation of the run's tracker, which it creates if need be. An empty value removes it.
func (s *Set) Annotate(ctx context.Context, run revision.Run, key, value string) error {
	return s.annotate(ctx, run, s.OfRun(run), key, value)
}

func (s *Set) annotate(ctx context.Context, run revision.Run, t *inventory.Tracker, key, value string) error {
	set := func(object *v1beta1.ResourceTracker) {
		delete(object.Annotations, key)
		if value != "" {
			metav1.SetMetaDataAnnotation(&object.ObjectMeta, key, value)
		}
	}
	switch {
	case t == nil && value == "", t != nil && t.Object.Annotations[key] == value:
		return nil
	case t != nil:
		return s.update(ctx, t, set)
	default:
		object := s.newVersioned(run)
		set(object)
		return s.create(ctx, object, nil)
	}
}

// SetRoot replaces the entries of the root tracker, which exists only while it has any.
// The objects that it leaves out must be listed in another.
func (s *Set) SetRoot(ctx context.Context, run revision.Run, entries []inventory.Entry) error {
	root := s.trackers.Root()
	switch {
	case root == nil && len(entries) == 0:
		return nil
	case root == nil:
		object := s.newVersioned(revision.Run{Revision: run.Revision})
		object.Name = s.app.Name + "-" + s.app.Namespace
		object.Spec.Type, object.Spec.ApplicationGeneration = v1beta1.TrackerRoot, 0
		return s.create(ctx, object, entries)
	case len(entries) == 0:
		return s.Drop(ctx, root)
	default:
		return s.Rewrite(ctx, root, entries)
	}
}

// SetAside moves entries from the run's tracker, if it has them, to one that is never repaired and is pruned once a run succeeds.
// Runs of one revision share a tracker, so nothing else would tell what the later no longer wants.
func (s *Set) SetAside(ctx context.Context, run revision.Run, entries []inventory.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	moved, bare := sets.New[inventory.EntryID](), slices.Clone(entries)
	for i := range bare {
		bare[i].Raw = nil
		moved.Insert(inventory.IDOf(bare[i]))
	}
	object := s.newVersioned(revision.Run{Revision: run.Revision})
	object.Name, object.Spec.ApplicationGeneration = "", 0
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, inventory.AnnotationAdopted, inventory.SetAside)
	if err := s.create(ctx, object, bare); err != nil {
		return err
	}
	t := s.OfRun(run)
	if t == nil {
		return nil
	}
	return s.Rewrite(ctx, t, slices.DeleteFunc(slices.Clone(t.Entries), func(entry inventory.Entry) bool { return moved.Has(inventory.IDOf(entry)) }))
}

// Drop deletes a tracker. Its objects must be gone, released or listed in another.
func (s *Set) Drop(ctx context.Context, t *inventory.Tracker) error {
	t = s.latest(t)
	object := t.Object.DeepCopy()
	var err error
	if controllerutil.ContainsFinalizer(object, oam.FinalizerTracker) {
		controllerutil.RemoveFinalizer(object, oam.FinalizerTracker)
		err = s.store.client.Patch(ctx, object, client.MergeFromWithOptions(t.Object, client.MergeFromWithOptimisticLock{}))
	}
	if err == nil && !t.IsDeleting() {
		err = s.store.client.Delete(ctx, object, client.Preconditions{UID: &object.UID, ResourceVersion: &object.ResourceVersion})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting tracker %s: %w", t.Name(), err)
	}
	s.store.records.Removed(t.Object)
	s.trackers = s.without(t.Name())
	return nil
}

func (s *Set) latest(t *inventory.Tracker) *inventory.Tracker {
	return cmp.Or(s.trackers.Named(t.Name()), t)
}

func (s *Set) without(name string) inventory.Trackers {
	return s.trackers.Where(func(t *inventory.Tracker) bool { return t.Name() != name })
}

func (s *Set) update(ctx context.Context, t *inventory.Tracker, change func(*v1beta1.ResourceTracker)) error {
	t = s.latest(t)
	object := t.Object.DeepCopy()
	change(object)
	return s.saved(object, t.Entries, s.store.client.Update(ctx, object))
}

// saved takes the outcome of a write of object.
func (s *Set) saved(object *v1beta1.ResourceTracker, entries []inventory.Entry, err error) error {
	if err != nil {
		return fmt.Errorf("updating tracker %s: %w", object.Name, err)
	}
	s.store.records.Wrote(object)
	s.put(object, entries)
	return nil
}

func (s *Set) put(object *v1beta1.ResourceTracker, entries []inventory.Entry) {
	s.trackers = inventory.Sorted(append(s.without(object.Name), &inventory.Tracker{Object: object, Entries: entries}))
}
