package tracker

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

// annotationHasAuthor marks a tracker whose Application has acted as an author under least privilege.
const annotationHasAuthor = oam.MizzenDomain + "/has-author"

func hasAuthor(t *inventory.Tracker) bool { return t.Object.Annotations[annotationHasAuthor] != "" }

func markHasAuthor(object *v1beta1.ResourceTracker) {
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, annotationHasAuthor, "true")
}

// RecordAuthor marks the trackers, and all that are made from now on, as those of an Application that has an author.
func (s *Set) RecordAuthor(ctx context.Context) error {
	s.hasAuthor = true
	for _, t := range slices.DeleteFunc(slices.Clone(s.trackers), hasAuthor) {
		if err := s.update(ctx, t, markHasAuthor); err != nil {
			return err
		}
	}
	return nil
}

// HaveHadAuthor implements tenancy.Trackers.
func (s *Set) HaveHadAuthor() bool {
	return s.hasAuthor || slices.ContainsFunc(s.trackers, hasAuthor)
}

// HaveOrphaned implements tenancy.Trackers.
func (s *Set) HaveOrphaned() bool { return len(s.Orphaned()) > 0 }

// IsEmpty implements tenancy.Trackers.
func (s *Set) IsEmpty() bool { return len(s.trackers) == 0 }
