package tracker

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/store/codec"
)

// Read returns an Application's trackers to a program that has no cache. The ledger is only for looking at.
func Read(ctx context.Context, reader client.Reader, cluster *objcache.Cluster, app *v1beta1.Application, limit int64) (*Ledger, error) {
	return (&Store{uncached: reader, cluster: cluster, limit: limit}).LoadFresh(ctx, app)
}

// EntriesOf returns the entries of a stored tracker, compressed or not. They belong to the caller.
func EntriesOf(stored *v1beta1.ResourceTracker, limit int64) ([]v1beta1.ManagedResource, error) {
	if stored.Spec.Compression.Type == v1beta1.CodecNone {
		return slices.Clone(stored.Spec.ManagedResources), nil
	}
	return codec.Decode[[]v1beta1.ManagedResource](stored.Spec.Compression, limit)
}

// Refs returns each object that any tracker lists, once.
func (l *Ledger) Refs() (refs []live.Ref) {
	seen := sets.New[live.Key]()
	for _, t := range l.trackers {
		for _, entry := range t.Entries {
			if ref := live.RefFrom(entry.ClusterObjectReference); !entry.Deleted && !seen.Has(ref.Key) {
				seen.Insert(ref.Key)
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// HasObject reports whether a tracker, or else status, lists an object of that kind and name.
func (l *Ledger) HasObject(kind, name string) bool {
	matches := func(ref v1beta1.ClusterObjectReference) bool { return ref.Kind == kind && ref.Name == name }
	for _, t := range l.trackers {
		for _, entry := range t.Entries {
			if matches(entry.ClusterObjectReference) {
				return true
			}
		}
	}
	return slices.ContainsFunc(l.app.Status.AppliedResources, matches)
}
