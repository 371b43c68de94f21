package tracker

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/restore"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Begin supersedes the trackers that would be taken for a new run's, as after a change that left the generation alone.
func (s *Set) Begin(ctx context.Context, run revision.Run) error {
	// A tracker that was deleted while it was the current one must not pass for an old version that someone has removed.
	if last := restore.Newest(s.trackers); last != nil && last.IsDeleting() {
		if err := s.replace(ctx, last); err != nil {
			return err
		}
	}
	var kept string
	if len(s.trackers) > 0 && s.trackers[0].Revision() == run.Revision {
		kept = s.trackers[0].Name()
	}
	return s.supersede(ctx, run, kept)
}

func (s *Set) supersede(ctx context.Context, run revision.Run, except string) error {
	for _, t := range s.trackers {
		isEarlier := t.Generation() < s.app.Generation && !t.LooksCurrentToKubeVela(s.app.Generation, run)
		if !t.IsVersioned() || t.Name() == except || isEarlier {
			continue
		}
		err := s.update(ctx, t, func(object *v1beta1.ResourceTracker) {
			object.Spec.ApplicationGeneration = min(t.Generation(), s.app.Generation-1)
			if t.PublishVersion() == run.PublishVersion {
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
func (s *Set) Align(ctx context.Context, run revision.Run) error {
	return s.makeCurrent(ctx, s.OfRun(run), run)
}

func (s *Set) makeCurrent(ctx context.Context, t *inventory.Tracker, run revision.Run) error {
	if t == nil || t.Generation() == s.app.Generation && t.PublishVersion() == run.PublishVersion {
		return nil
	}
	return s.update(ctx, t, func(object *v1beta1.ResourceTracker) {
		object.Spec.ApplicationGeneration = s.app.Generation
		setPublishVersion(object, run)
	})
}

// Promote makes an earlier revision's tracker the run's, and supersedes the one that was.
func (s *Set) Promote(ctx context.Context, run revision.Run, t *inventory.Tracker) error {
	if err := s.makeCurrent(ctx, s.latest(t), run); err != nil {
		return err
	}
	return s.supersede(ctx, run, t.Name())
}

// BeginRollback creates an empty tracker for an earlier revision, which Promote can then make the run's.
func (s *Set) BeginRollback(ctx context.Context, run revision.Run, to string, annotations map[string]string) error {
	object := s.newVersioned(revision.Run{Revision: to, PublishVersion: run.PublishVersion})
	object.Annotations = labels.Merge(object.Annotations, annotations)
	return s.create(ctx, object, nil)
}

// Orphaned returns the trackers that an earlier Application of the same name has left behind.
func (s *Set) Orphaned() inventory.Trackers {
	return s.trackers.Where(func(t *inventory.Tracker) bool {
		uid := t.Object.Labels[oam.LabelAppUID]
		return uid != "" && uid != string(s.app.UID)
	})
}

// Adopt takes an orphaned tracker for that of an earlier run, so that its objects are kept if a run wants them and removed if not.
func (s *Set) Adopt(ctx context.Context, t *inventory.Tracker) error {
	return s.update(ctx, t, func(object *v1beta1.ResourceTracker) {
		object.Labels[oam.LabelAppUID] = string(s.app.UID)
		object.Spec.ApplicationGeneration = 0
		setPublishVersion(object, revision.Run{})
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, inventory.AnnotationAdopted, "true")
	})
}

// ReplaceDeleted replaces trackers that someone has asked to delete while they are still needed. Their objects stay.
func (s *Set) ReplaceDeleted(ctx context.Context, run revision.Run) error {
	for _, t := range s.trackers {
		if !t.IsDeleting() || t != s.OfRun(run) && !t.IsRoot() {
			continue
		}
		if err := s.replace(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) replace(ctx context.Context, t *inventory.Tracker) error {
	replaced := slices.ContainsFunc(s.trackers, func(other *inventory.Tracker) bool {
		isAlike := other.Object.Spec.Type == t.Object.Spec.Type && other.Generation() == t.Generation()
		return !other.IsDeleting() && isAlike && equality.Semantic.DeepEqual(other.Entries, t.Entries)
	})
	if !replaced {
		old := t.Object.DeepCopy()
		replacement := &v1beta1.ResourceTracker{Spec: old.Spec, ObjectMeta: metav1.ObjectMeta{
			Name: old.Name, Labels: old.Labels, Annotations: old.Annotations, Finalizers: []string{oam.FinalizerTracker}}}
		if err := s.create(ctx, replacement, t.Entries); err != nil {
			return err
		}
	}
	return s.Drop(ctx, t)
}
