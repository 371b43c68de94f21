package shard

import (
	"context"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"mizzen.dev/mizzen/api/oam"
)

// WatchAssignments adds to a manager a cache of the metadata of the Applications that match, in any shard. A standby fills it too.
func WatchAssignments(ctx context.Context, mgr manager.Manager, selector labels.Selector) (cache.Cache, error) {
	assignments, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultLabelSelector: selector, DefaultTransform: trim, ReaderFailOnMissingInformer: true,
	})
	if err == nil {
		_, err = assignments.GetInformer(ctx, ApplicationMetadata())
	}
	if err != nil {
		return nil, fmt.Errorf("setting up the cache of Applications' metadata: %w", err)
	}
	return assignments, mgr.Add(assignments)
}

// trim keeps only the shard keys, and the keys that say whether the Application is to be left alone.
func trim(in any) (any, error) {
	app, ok := in.(*metav1.PartialObjectMetadata)
	if !ok {
		return in, nil
	}
	unread := func(key, _ string) bool {
		switch key {
		case oam.LabelShard, oam.LabelShardOwner, oam.AnnotationShardPlaced, oam.AnnotationShardMove, oam.AnnotationShardPinned,
			oam.LabelPause, oam.AnnotationControllerVersion:
			return false
		}
		return true
	}
	maps.DeleteFunc(app.Labels, unread)
	maps.DeleteFunc(app.Annotations, unread)
	app.ManagedFields, app.OwnerReferences = nil, nil
	return app, nil
}
