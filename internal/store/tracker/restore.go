package tracker

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/restore"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// restoredOffset is taken off the generation of an earlier run's tracker after a restore. The Application counts from 1 again, and
// its trackers must keep their order.
const restoredOffset = 1 << 30

// Reclaim takes the trackers from a backup for the Application's own. run is the one in status. If that has been rolled back, the
// newest tracker is its own although it is of another revision.
func (s *Set) Reclaim(ctx context.Context, run revision.Run, isRolledBack bool) error {
	orphaned := s.Orphaned()
	current := restore.Newest(orphaned)
	hasOwn := s.trackers.First(func(t *inventory.Tracker) bool { return t.Generation() > 0 && orphaned.Named(t.Name()) == nil }) != nil
	if current != nil && (hasOwn || current.Revision() != run.Revision && !isRolledBack) {
		current = nil
	}
	for _, t := range slices.Backward(orphaned) { // oldest first, so that the order holds if this is interrupted
		err := s.update(ctx, t, func(object *v1beta1.ResourceTracker) {
			object.Labels[oam.LabelAppUID] = string(s.app.UID)
			if t == current {
				object.Spec.ApplicationGeneration = s.app.Generation
			} else if t.IsVersioned() {
				object.Spec.ApplicationGeneration -= restoredOffset
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// SetRecord stores a restore.Record in the newest tracker. Without any, it creates the run's.
func (s *Set) SetRecord(ctx context.Context, run revision.Run, record string) error {
	return s.annotate(ctx, run, restore.Newest(s.trackers), inventory.AnnotationRecord, record)
}

// CarryHistory has each new tracker record which revisions have served. That costs no write of its own.
func (s *Set) CarryHistory(history revision.History) { s.history = history }

func (s *Set) addHistory(object *v1beta1.ResourceTracker) error {
	if object.Spec.Type != v1beta1.TrackerVersioned || object.Annotations[inventory.AnnotationRecord] != "" {
		return nil
	}
	record, err := restore.Record{Served: restore.ServedIn(s.history)}.Encode()
	if record != "" {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, inventory.AnnotationRecord, record)
	}
	return err
}
