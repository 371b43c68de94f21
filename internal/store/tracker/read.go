package tracker

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/store/codec"
)

// Read returns an Application's trackers to a program that has no cache. The set is only for looking at.
func Read(ctx context.Context, reader client.Reader, cluster *objcache.Cluster, app *v1beta1.Application, limit int64) (*Set, error) {
	return (&Store{uncached: reader, cluster: cluster, limit: limit}).LoadFresh(ctx, app)
}

// EntriesOf returns the entries of a stored tracker, compressed or not. They belong to the caller.
func EntriesOf(stored *v1beta1.ResourceTracker, limit int64) ([]v1beta1.ManagedResource, error) {
	if stored.Spec.Compression.Type == v1beta1.CodecNone {
		return slices.Clone(stored.Spec.ManagedResources), nil
	}
	return codec.Decode[[]v1beta1.ManagedResource](stored.Spec.Compression, limit)
}

// ListedInStatus returns the objects that status says the run has applied, spelled as trackers have them.
func (s *Set) ListedInStatus() []inventory.Entry {
	entries := make([]inventory.Entry, 0, len(s.app.Status.AppliedResources))
	for _, applied := range s.app.Status.AppliedResources {
		if s.store.cluster.Fleet().IsAbandoned(applied.Cluster) {
			continue
		}
		if s.store.cluster.HasStrayNamespace(applied) {
			applied.Namespace = ""
		}
		entries = append(entries, inventory.Entry{ClusterObjectReference: live.RefFrom(applied).Stored()})
	}
	return entries
}
