package app

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/kube/wire"
	"mizzen.dev/mizzen/internal/process/shard"
	"mizzen.dev/mizzen/internal/store/codec"
)

// maxCachedSnapshotBytes keeps a compressed revision from taking more of the cache than a plain one can.
const maxCachedSnapshotBytes = 1 << 20

// shardedKinds are the kinds that carry a shard's label.
func shardedKinds() []client.Object {
	return []client.Object{&v1beta1.Application{}, &v1beta1.ApplicationRevision{}, &v1beta1.ResourceTracker{}}
}

// cachedKinds must be in memory before a replica is ready.
func cachedKinds() []client.Object {
	return append(shardedKinds(), &v1beta1.ComponentDefinition{}, &v1beta1.TraitDefinition{}, &v1beta1.WorkloadDefinition{},
		&v1beta1.PolicyDefinition{}, &v1beta1.WorkflowStepDefinition{}, &v1beta1.DefinitionRevision{}, &v1alpha1.Workflow{}, &v1alpha1.Policy{})
}

func cacheOptions(s config.Settings) cache.Options {
	trim := s.Gates.Enabled(config.InformerCacheFilterUnnecessaryFields)
	share := s.Gates.Enabled(config.SharedDefinitionStorageForApplicationRevision)
	o := cache.Options{
		SyncPeriod: &s.Client.InformerSyncPeriod,
		DefaultTransform: func(in any) (any, error) {
			if object, ok := in.(client.Object); ok && trim {
				trimMetadata(object)
			}
			if revision, ok := in.(*v1beta1.ApplicationRevision); ok && share {
				codec.ShareDefinitions(&revision.Spec.Definitions)
				decompress(revision, s.Limits.DecompressedBytes)
			}
			dropSpareCapacity(in)
			return in, nil
		},
	}
	if s.Sharding.Enabled {
		o.ByObject = map[client.Object]cache.ByObject{}
		for _, object := range shardedKinds() {
			o.ByObject[object] = cache.ByObject{Label: shard.Selector(s.Sharding.ID)}
		}
	}
	return o
}

// newCache returns a cache that watches Applications, revisions and trackers through package wire, unless their managed fields are to be kept.
func newCache(s config.Settings) cache.NewCacheFunc {
	if !s.Gates.Enabled(config.InformerCacheFilterUnnecessaryFields) {
		return cache.New
	}
	return func(config *rest.Config, o cache.Options) (cache.Cache, error) {
		records, err := wire.NewRecords(config, o.HTTPClient, o.Scheme)
		if err != nil {
			return nil, err
		}
		o.NewInformer = func(usual toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			if !wire.IsRecord(kind) {
				return toolscache.NewSharedIndexInformer(usual, kind, resync, indexers)
			}
			return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
				ListWithContextFunc: toolscache.ToListerWithContext(usual).ListWithContext,
				WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
					if s.Sharding.Enabled {
						options.LabelSelector = shard.Selector(s.Sharding.ID).String()
					}
					return records.Watch(ctx, kind, options)
				},
			}, kind, resync, indexers)
		}
		return cache.New(config, o)
	}
}

// trimMetadata drops what no controller reads. An update without managedFields leaves the server's in place, but an update
// without an annotation deletes it. So kubectl's last-applied annotation is dropped only from kinds that are never written back
// whole.
func trimMetadata(object client.Object) {
	if object.GetManagedFields() != nil {
		object.SetManagedFields(nil)
	}
	switch object.(type) {
	case *v1beta1.Application, *v1beta1.ComponentDefinition, *v1beta1.TraitDefinition, *v1beta1.WorkloadDefinition:
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
}

// dropSpareCapacity copies the lists that decoding has grown by doubling. That saves about a quarter of their memory.
func dropSpareCapacity(object any) {
	switch object := object.(type) {
	case *v1beta1.Application:
		object.Spec, object.Status = *object.Spec.DeepCopy(), *object.Status.DeepCopy()
	case *v1beta1.ApplicationRevision:
		object.Spec.Application.Spec, object.Status = *object.Spec.Application.Spec.DeepCopy(), *object.Status.DeepCopy()
	}
}

// decompress gives a revision its plain form, with definitions that all revisions share, if that is smaller than the compressed one.
// No reconcile then has to decode it. One that cannot be decoded stays as it is, for its reconcile to report.
func decompress(revision *v1beta1.ApplicationRevision, limit int64) {
	compression := revision.Spec.Compression
	if compression.Type == v1beta1.CodecNone {
		return
	}
	snapshot, ownBytes, err := codec.DecodeSnapshot(compression, min(limit, maxCachedSnapshotBytes))
	if err == nil && ownBytes <= len(compression.Data) {
		revision.Spec = v1beta1.ApplicationRevisionSpec{Snapshot: *snapshot}
	}
}
