package tracker

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// annotationHasAuthor marks a tracker whose Application has acted as an author under least privilege.
const annotationHasAuthor = oam.MizzenDomain + "/has-author"

func (t *Tracker) hasAuthor() bool { return t.object.Annotations[annotationHasAuthor] != "" }

func markHasAuthor(object *v1beta1.ResourceTracker) {
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, annotationHasAuthor, "true")
}

// RecordAuthor marks the trackers, and all that are made from now on, as those of an Application that has an author.
func (l *Ledger) RecordAuthor(ctx context.Context) error {
	l.hasAuthor = true
	for _, t := range slices.DeleteFunc(l.All(), (*Tracker).hasAuthor) {
		if err := l.update(ctx, t, markHasAuthor); err != nil {
			return err
		}
	}
	return nil
}

// HaveHadAuthor implements tenancy.Trackers.
func (l *Ledger) HaveHadAuthor() bool {
	return l.hasAuthor || slices.ContainsFunc(l.trackers, (*Tracker).hasAuthor)
}

// HaveStrays implements tenancy.Trackers.
func (l *Ledger) HaveStrays() bool { return len(l.Strays()) > 0 }

// IsEmpty implements tenancy.Trackers.
func (l *Ledger) IsEmpty() bool { return len(l.trackers) == 0 }
