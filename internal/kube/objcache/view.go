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
	mapper    *cluster.Mapper
	// mappings caches the answers of the mapper, which searches every group at each call. Its values are cachedMappings.
	mappings sync.Map
	// connection is nil for the hub cluster.
	connection *cluster.Connection

	mu sync.Mutex
	// startWatch is nil until start.
	startWatch func(gvk schema.GroupVersionKind, mapping *meta.RESTMapping) *kindWatch
	watches    map[schema.GroupVersionKind]*kindWatch
}

// cachedMapping holds for as long as the mapper stays in that generation.
type cachedMapping struct {
	mapping    *meta.RESTMapping
	generation uint64
}

func newView(config *rest.Config, plain *http.Client, given meta.RESTMapper) (*view, error) {
	mapper, err := cluster.AsMapper(given, config, plain)
	if err != nil {
		return nil, err
	}
	httpClient := new(*plain)
	httpClient.Transport = mapper.Wrapper(config.Host)(plain.Transport)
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
	v.startWatch = func(gvk schema.GroupVersionKind, mapping *meta.RESTMapping) *kindWatch {
		return v.newWatch(ctx, gvk.String(), mapping, served, func(ended *kindWatch) {
			v.mu.Lock()
			defer v.mu.Unlock()
			if v.watches[gvk] == ended {
				delete(v.watches, gvk)
			}
		})
	}
}

// watchOf returns the watch of ref's kind, and starts it if need be. It returns nil for a kind that is unknown or
// unwatchable, and before start.
func (v *view) watchOf(ref live.Ref) *kindWatch {
	mapping, err := v.mapping(ref)
	if err != nil {
		return nil
	}
	if w := v.runningWatch(ref); w != nil && w.isOf(mapping) {
		return w
	}
	if unwatchable, err := v.mapper.IsUnwatchable(mapping.Resource); unwatchable || err != nil {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	gvk := ref.GVK()
	// The watch of a former plural ends by itself on a 404. But whoever has no right to that plural gets a 403, and would try for ever.
	// That of a former scope lingers for some seconds, in which the server drops the events of the new objects.
	if old := v.watches[gvk]; old != nil && !old.isOf(mapping) {
		old.stop()
		delete(v.watches, gvk)
	}
	if v.watches[gvk] == nil && v.startWatch != nil {
		v.watches[gvk] = v.startWatch(gvk, mapping)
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
	select {
	case <-w.readersWait.Done():
	case <-ctx.Done():
	}
}

func (v *view) mapping(ref live.Ref) (*meta.RESTMapping, error) {
	generation := v.mapper.Generation()
	if known, found := v.mappings.Load(ref.GVK()); found && known.(cachedMapping).generation == generation {
		return known.(cachedMapping).mapping, nil
	}
	mapping, err := v.mapper.RESTMapping(ref.GroupKind, ref.Version)
	if err == nil {
		v.mappings.Store(ref.GVK(), cachedMapping{mapping: mapping, generation: generation})
	}
	return mapping, err
}
