package live

import (
	"context"
	"net/http"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Cluster reads the objects of one cluster, from a watch where it can and from the server where it cannot.
type Cluster struct {
	client    dynamic.Interface
	discovery discovery.DiscoveryInterface
	mapper    meta.RESTMapper
	// mappings spares the mapper, which searches every group at each call.
	mappings sync.Map

	mu sync.Mutex
	// startWatch is nil until Start.
	startWatch func(gvk schema.GroupVersionKind, resource schema.GroupVersionResource) *kindWatch
	watches    map[schema.GroupVersionKind]*kindWatch

	followers followers
}

// NewCluster returns a Cluster that watches nothing until it is started.
func NewCluster(config *rest.Config, httpClient *http.Client, mapper meta.RESTMapper) (*Cluster, error) {
	client, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return &Cluster{client: client, discovery: discoveryClient, mapper: mapper, watches: map[schema.GroupVersionKind]*kindWatch{}}, nil
}

// Start lets each kind be watched from its first read until ctx ends. wake is told of each Application
// that owns or shares an object that changed.
func (c *Cluster) Start(ctx context.Context, wake func(types.NamespacedName)) {
	c.followers.begin(ctx, wake)
	changed := func(object *Object) {
		if object.Owner.Name != "" {
			wake(object.Owner)
		}
		for _, sharer := range object.SharedBy {
			wake(sharer)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.startWatch = func(gvk schema.GroupVersionKind, resource schema.GroupVersionResource) *kindWatch {
		return startWatch(ctx, gvk.String(), c.client.Resource(resource), changed, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.watches, gvk)
		})
	}
}

// Discovery returns the cluster's discovery client.
func (c *Cluster) Discovery() discovery.DiscoveryInterface { return c.discovery }

// Peek returns the object as its watch has it. When watched is true, nil means that no Application owns such an object;
// one without ownership labels may exist.
func (c *Cluster) Peek(ctx context.Context, ref Ref) (object *Object, watched bool) {
	w := c.watchOf(ref)
	if w == nil {
		return nil, false
	}
	select {
	case <-w.tried:
	case <-ctx.Done():
	}
	if !w.isCurrent() {
		return nil, false
	}
	return w.store.get(ref.NamespacedName), true
}

// Get returns the object from its watch, or else from the server. Nil means that the server has none.
func (c *Cluster) Get(ctx context.Context, ref Ref) (*Object, error) {
	if object, _ := c.Peek(ctx, ref); object != nil {
		return object, nil
	}
	return c.Fetch(ctx, ref)
}

// Fetch asks the server. Nil means that it has no such object.
func (c *Cluster) Fetch(ctx context.Context, ref Ref) (*Object, error) {
	resource, err := c.Resource(ref)
	if err != nil {
		return nil, err
	}
	full, err := resource.Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, c.confirmAbsence(ref, err)
	}
	if err != nil {
		return nil, err
	}
	return c.offer(ref, full, false)
}

// Wrote takes the server's answer to a write by the object's owner, so that the next read sees it.
func (c *Cluster) Wrote(ref Ref, answer *unstructured.Unstructured) (*Object, error) {
	return c.offer(ref, answer, true)
}

func (c *Cluster) offer(ref Ref, full *unstructured.Unstructured, ownWrite bool) (*Object, error) {
	object, err := Compact(full)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	w := c.watches[ref.GVK()]
	c.mu.Unlock()
	if w != nil && object.Owner.Name != "" {
		w.store.offer(object, ownWrite && len(object.SharedBy) < 2) // to the other sharers it is news
	}
	return object, nil
}

// watchOf returns the watch of ref's kind, starting it if need be, or nil if there can be none.
func (c *Cluster) watchOf(ref Ref) *kindWatch {
	mapping, err := c.mapping(ref)
	if err != nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	gvk := ref.GVK()
	if c.watches[gvk] == nil && c.startWatch != nil {
		c.watches[gvk] = c.startWatch(gvk, mapping.Resource)
	}
	return c.watches[gvk]
}
