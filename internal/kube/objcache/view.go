package objcache

import (
	"context"
	"net/http"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// view is the clients and watches of one API server.
type view struct {
	client    dynamic.Interface
	compact   compactClient
	metadata  metadata.Interface
	discovery discovery.DiscoveryInterface
	mapper    meta.RESTMapper
	// mappings caches the answers of the mapper, which searches every group at each call.
	mappings sync.Map
	// connection is nil for the hub cluster.
	connection *cluster.Connection

	mu sync.Mutex
	// startWatch is nil until start.
	startWatch func(gvk schema.GroupVersionKind, resource schema.GroupVersionResource) *kindWatch
	watches    map[schema.GroupVersionKind]*kindWatch
}

func newView(config *rest.Config, httpClient *http.Client, mapper meta.RESTMapper) (*view, error) {
	client, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	names, err := metadata.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	compact, err := newCompactClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return &view{client: client, compact: compact, metadata: names, discovery: discoveryClient, mapper: mapper, watches: map[schema.GroupVersionKind]*kindWatch{}}, nil
}

// start lets each kind be watched from its first read until ctx ends.
func (v *view) start(ctx context.Context, served subscriber) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.startWatch = func(gvk schema.GroupVersionKind, resource schema.GroupVersionResource) *kindWatch {
		return v.newWatch(ctx, gvk.String(), resource, served, func() {
			v.mu.Lock()
			defer v.mu.Unlock()
			delete(v.watches, gvk)
		})
	}
}

// watchOf returns the watch of ref's kind, and starts it if need be. It returns nil for an unknown kind, and before start.
func (v *view) watchOf(ref live.Ref) *kindWatch {
	mapping, err := v.mapping(ref)
	if err != nil {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	gvk := ref.GVK()
	if v.watches[gvk] == nil && v.startWatch != nil {
		v.watches[gvk] = v.startWatch(gvk, mapping.Resource)
	}
	return v.watches[gvk]
}

// runningWatch returns the watch of ref's kind, or nil if none has been started.
func (v *view) runningWatch(ref live.Ref) *kindWatch {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.watches[ref.GVK()]
}

func (v *view) awaitFirstList(ctx context.Context, w *kindWatch) {
	if v.connection != nil && !w.isCurrent() {
		defer v.connection.Waiting()()
	}
	select {
	case <-w.readersWait.Done():
	case <-ctx.Done():
	}
}

func (v *view) mapping(ref live.Ref) (*meta.RESTMapping, error) {
	if known, found := v.mappings.Load(ref.GVK()); found {
		return known.(*meta.RESTMapping), nil
	}
	mapping, err := v.mapper.RESTMapping(ref.GroupKind, ref.Version)
	if err == nil {
		v.mappings.Store(ref.GVK(), mapping)
	}
	return mapping, err
}
