package tracker

import (
	"context"
	"slices"

	"k8s.io/utils/lru"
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
	key := decodedKey{stored.Spec.Compression, limit}
	if entries, found := decoded.Get(key); found {
		return slices.Clone(entries.([]v1beta1.ManagedResource)), nil
	}
	entries, err := codec.Decode[[]v1beta1.ManagedResource](key.Compression, limit)
	bytes := len(key.Data)
	for _, entry := range entries {
		bytes += entry.Size() + len(inventory.ManifestOf(entry))
	}
	if err == nil && bytes <= maxDecodedBytes {
		decoded.Add(key, slices.Clone(entries))
	}
	return entries, err
}

// decoded has the entries of the small trackers that were read last, since each reconcile of a rollout reads them again.
var decoded = lru.New(256)

const maxDecodedBytes = 64 << 10

type decodedKey struct {
	v1beta1.Compression
	limit int64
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
