package tracker

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// setAside is the value of annotationAdopted on a tracker that SetAside has made.
const setAside = "set-aside"

// IsSetAside reports whether the tracker holds what its own run has stopped wanting.
func (t *Tracker) IsSetAside() bool { return t.object.Annotations[annotationAdopted] == setAside }

// SetAside moves entries from the run's tracker, if it has them, to one that is never repaired and is swept once a run succeeds.
// Runs of one revision share a tracker, so nothing else would tell what the later no longer wants.
func (l *Ledger) SetAside(ctx context.Context, run Run, entries []v1beta1.ManagedResource) error {
	if len(entries) == 0 {
		return nil
	}
	authors, bare := sets.New[Author](), slices.Clone(entries)
	for i := range bare {
		bare[i].Raw = nil
		authors.Insert(AuthorOf(bare[i]))
	}
	object := l.newVersioned(Run{Revision: run.Revision})
	object.Name, object.Spec.ApplicationGeneration = "", 0
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, annotationAdopted, setAside)
	if err := l.create(ctx, object, bare); err != nil {
		return err
	}
	t := l.Current(run)
	if t == nil {
		return nil
	}
	return l.Rewrite(ctx, t, slices.DeleteFunc(slices.Clone(t.Entries), func(entry v1beta1.ManagedResource) bool { return authors.Has(AuthorOf(entry)) }))
}
