package live

import (
	"context"
	"fmt"
	"net/http"
	"slices"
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

	mu sync.Mutex
	// startWatch is nil until Start.
	startWatch func(gvk schema.GroupVersionKind, resource schema.GroupVersionResource) *kindWatch
	watches    map[schema.GroupVersionKind]*kindWatch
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

// IsNamespaced reports whether objects of a kind live in namespaces.
func (c *Cluster) IsNamespaced(ref Ref) (bool, error) {
	mapping, err := c.mapping(ref)
	return err == nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace, err
}

// Resource returns a client for the kind and namespace of ref.
func (c *Cluster) Resource(ref Ref) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapping(ref)
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		return c.client.Resource(mapping.Resource).Namespace(ref.Namespace), nil
	}
	return c.client.Resource(mapping.Resource), nil
}

// Served returns ref in a version that the cluster serves. It reports false only when the cluster has said that the kind is gone.
func (c *Cluster) Served(ref Ref) (Ref, bool, error) {
	if _, err := c.mapping(ref); !meta.IsNoMatchError(err) {
		return ref, err == nil, err
	}
	if mapping, err := c.mapper.RESTMapping(ref.GroupKind); !meta.IsNoMatchError(err) {
		if err == nil {
			ref.Version = mapping.GroupVersionKind.Version
		}
		return ref, err == nil, err
	}
	// An aggregated API that is down drops out of discovery too, but answers this request with an error.
	served, err := c.discovery.ServerResourcesForGroupVersion(ref.GVK().GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return ref, false, nil
	}
	if err != nil {
		return ref, false, err
	}
	return ref, slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == ref.Kind }), nil
}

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
		return nil, nil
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
		w.store.offer(object, ownWrite)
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

func (c *Cluster) mapping(ref Ref) (*meta.RESTMapping, error) {
	if ref.Cluster != "" {
		return nil, fmt.Errorf("cluster %q cannot be reached: this version delivers to the control plane only", ref.Cluster)
	}
	return c.mapper.RESTMapping(ref.GroupKind, ref.Version)
}
