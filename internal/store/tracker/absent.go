package tracker

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// annotationAbsentClusters lists, with commas, the clusters that have objects of earlier runs and were not members for the whole of this one.
const annotationAbsentClusters = oam.MizzenDomain + "/absent-clusters"

// AbsentClusters returns the clusters that SetAbsentClusters has recorded for a run.
func (l *Ledger) AbsentClusters(run Run) sets.Set[string] {
	t := l.Current(run)
	if t == nil {
		return sets.New[string]()
	}
	return sets.New(strings.Split(t.object.Annotations[annotationAbsentClusters], ",")...).Delete("")
}

// SetAbsentClusters records clusters in the run's tracker, which it creates if need be. It writes nothing if they are recorded already.
func (l *Ledger) SetAbsentClusters(ctx context.Context, run Run, clusters sets.Set[string]) error {
	if l.AbsentClusters(run).Equal(clusters) {
		return nil
	}
	record := func(object *v1beta1.ResourceTracker) {
		delete(object.Annotations, annotationAbsentClusters)
		if len(clusters) > 0 {
			metav1.SetMetaDataAnnotation(&object.ObjectMeta, annotationAbsentClusters, strings.Join(sets.List(clusters), ","))
		}
	}
	if t := l.Current(run); t != nil {
		return l.update(ctx, t, record)
	}
	object := l.newVersioned(run)
	record(object)
	return l.create(ctx, object, nil)
}
