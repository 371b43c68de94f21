// Package tracker remembers, in ResourceTrackers, which objects an Application has applied.
//
// An object is recorded before it is applied and forgotten only after it is gone, so a crash can leave a spare
// record but never an untracked object. Each run has a tracker of its own. Package inventory says what they mean.
package tracker

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/codec"
)

// deletionLimit replaces the limit on decompressed size while an Application is deleted, which no setting may block.
const deletionLimit = 1 << 30

// Store reads and writes trackers.
type Store struct {
	client   client.Client
	uncached client.Reader
	records  *objcache.Records[*v1beta1.ResourceTracker]
	cluster  *objcache.Cluster
	codec    v1beta1.Codec
	limit    int64
}

// NewStore returns a Store that writes new trackers with codec, and reads none larger than limit when decompressed.
func NewStore(ctx context.Context, mgr manager.Manager, objects *objcache.Cluster, codec v1beta1.Codec, limit int64) (*Store, error) {
	records, err := objcache.NewRecords(ctx, mgr.GetCache(), &v1beta1.ResourceTracker{}, &v1beta1.ResourceTrackerList{},
		func(tracker *v1beta1.ResourceTracker) types.NamespacedName { return live.OwnerOf(tracker.Labels) })
	return &Store{client: mgr.GetClient(), uncached: mgr.GetAPIReader(), records: records, cluster: objects, codec: codec, limit: limit}, err
}

// CheckAfter keeps Load from returning trackers that a restore of etcd has undone. See objcache.Records.CheckAfter.
func (s *Store) CheckAfter(interruptions func() uint64) {
	s.records.CheckAfter(interruptions, s.uncached)
}

// Load returns an Application's trackers from the cache.
func (s *Store) Load(ctx context.Context, app *v1beta1.Application) (*Set, error) {
	metrics.TrackerLists.Inc()
	stored, err := s.records.Of(ctx, client.ObjectKeyFromObject(app))
	if err != nil {
		return nil, fmt.Errorf("listing trackers: %w", err)
	}
	return s.open(ctx, app, stored)
}

// LoadFresh returns an Application's trackers from the server. Whatever deletes must start from here.
func (s *Store) LoadFresh(ctx context.Context, app *v1beta1.Application) (*Set, error) {
	metrics.TrackerLists.Inc()
	var list v1beta1.ResourceTrackerList
	if err := s.uncached.List(ctx, &list, client.MatchingLabels{oam.LabelAppName: app.Name, oam.LabelAppNamespace: app.Namespace}); err != nil {
		return nil, fmt.Errorf("listing trackers: %w", err)
	}
	stored := make([]*v1beta1.ResourceTracker, len(list.Items))
	for i := range list.Items {
		stored[i] = &list.Items[i]
	}
	return s.open(ctx, app, stored)
}

func (s *Store) open(ctx context.Context, app *v1beta1.Application, stored []*v1beta1.ResourceTracker) (*Set, error) {
	limit := s.limit
	if !app.DeletionTimestamp.IsZero() {
		limit = max(limit, deletionLimit)
	}
	trackers := make([]*inventory.Tracker, len(stored))
	for n, object := range stored {
		entries, err := EntriesOf(object, limit)
		if err != nil {
			return nil, fmt.Errorf("tracker %s: %w", object.Name, err)
		}
		s.cluster.WarmUp(entries)
		for i, entry := range entries {
			entries[i].Deleted = entry.Deleted || inventory.MetadataOf(entry).LivesOn
			cluster.Visit(ctx, entry.Cluster)
			if s.cluster.HasStrayNamespace(entry.ClusterObjectReference) {
				entries[i].Namespace = ""
			}
		}
		trackers[n] = &inventory.Tracker{Object: object, Entries: entries}
	}
	return &Set{store: s, app: app, trackers: inventory.Sorted(trackers)}, nil
}

// Saw takes a tracker that was read from the server, so that Load has it before the cache does.
func (s *Store) Saw(tracker *v1beta1.ResourceTracker) { s.records.Wrote(tracker) }

// HasAny reports whether Load would find a tracker.
func (s *Store) HasAny(ctx context.Context, app types.NamespacedName) (bool, error) {
	stored, err := s.records.Of(ctx, app)
	return len(stored) > 0, err
}

// setEntries puts entries into object, in the codec that the object already names.
func (s *Store) setEntries(object *v1beta1.ResourceTracker, entries []v1beta1.ManagedResource) error {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		entries[i].Deleted = entry.Deleted && !inventory.MetadataOf(entry).LivesOn
	}
	compression, err := codec.Encode(entries, object.Spec.Compression.Type, s.limit)
	if err != nil {
		return fmt.Errorf("encoding the tracker: %w", err)
	}
	object.Spec.Compression, object.Spec.ManagedResources = compression, nil
	if compression.Type == v1beta1.CodecNone {
		// The client decodes the server's answer into the object, which must not reach shared entries.
		for i := range entries {
			object.Spec.ManagedResources = append(object.Spec.ManagedResources, *entries[i].DeepCopy())
		}
	}
	return nil
}
