package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Copier reads the objects that ref-objects components refer to.
type Copier struct {
	// Cluster's watches are not used, so that each read is checked against the identity in its context.
	Cluster *objcache.Cluster
	Reach   revision.Reach
	// MaxFileBytes is --max-http-reply-bytes, and MaxObjects is --max-rendered-objects.
	MaxFileBytes int64
	MaxObjects   int
}

// Copies is what a Copier has read.
type Copies struct {
	Objects []v1beta1.ReferredObject
	// Seen holds what was read from clusters, with the version that it had.
	Seen map[live.Interest]string
}

// SourceError is a fault in the properties of a ref-objects component, which only an edit can fix.
type SourceError struct{ error }

// Copy reads all that the components of app refer to.
func (c Copier) Copy(ctx context.Context, app *v1beta1.Application) (Copies, error) {
	read := &copying{Copier: c, seen: map[live.Interest]string{}, readsMembers: slices.ContainsFunc(app.Spec.Components, revision.RefersToMembers)}
	for _, component := range app.Spec.Components {
		if !revision.RefersToObjects(component) {
			continue
		}
		if err := read.component(ctx, component, app.Namespace); err != nil {
			return Copies{}, fmt.Errorf("component %q: %w", component.Name, err)
		}
	}
	objects, err := revision.Referred(read.objects)
	return Copies{Objects: objects, Seen: read.seen}, err
}

type copying struct {
	Copier
	objects []*unstructured.Unstructured
	seen    map[live.Interest]string
	// readsMembers says that objects of one name may come from several clusters.
	readsMembers bool
}

func (c *copying) component(ctx context.Context, component v1beta1.Component, namespace string) error {
	sources, err := c.Reach.SourcesOf(component, namespace)
	if err != nil {
		return &SourceError{err}
	}
	for i, selector := range sources.Objects {
		if err := c.selected(ctx, selector.Completed(component.Name, namespace)); err != nil {
			return fmt.Errorf("objects[%d]: %w", i, err)
		}
	}
	for i, url := range sources.URLs {
		objects, err := download(ctx, url, c.MaxFileBytes)
		if err == nil {
			err = c.keep(objects...)
		}
		if err != nil {
			return fmt.Errorf("urls[%d]: %w", i, err)
		}
	}
	return nil
}

func (c *copying) keep(objects ...*unstructured.Unstructured) error {
	c.objects = append(c.objects, objects...)
	if len(c.objects) > c.MaxObjects {
		return fmt.Errorf("the Application refers to more than the limit of %d objects (--max-rendered-objects)", c.MaxObjects)
	}
	return nil
}

func (c *copying) selected(ctx context.Context, selector revision.Selector) error {
	var interest live.Interest
	interest.Cluster = live.ClusterName(selector.Cluster)
	cluster.Visit(ctx, interest.Cluster)
	mapping, err := c.mapping(interest.Cluster, selector)
	if err != nil {
		return err
	}
	interest.GroupKind, interest.Version, interest.Name = mapping.GroupVersionKind.GroupKind(), mapping.GroupVersionKind.Version, selector.Name
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		interest.Namespace = selector.Namespace
	}
	api, err := c.Cluster.Resource(interest.Ref)
	if err != nil {
		return err
	}
	keep := func(source *unstructured.Unstructured) error {
		object := revision.Copy(source, mapping.Resource.Resource)
		if c.readsMembers {
			revision.NoteSource(object, selector)
		}
		return c.keep(object)
	}
	if selector.Name != "" {
		object, err := api.Get(ctx, interest.Name, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("reading %s: %w", interest.Key, err)
		}
		c.seen[interest] = object.GetResourceVersion()
		return keep(object)
	}
	interest.Labels, err = objcache.SelectorFor(selector.Labels())
	if err != nil {
		return &SourceError{fmt.Errorf("labelSelector: %w", err)}
	}
	list, err := objcache.ListPages(ctx, api, metav1.ListOptions{LabelSelector: interest.Labels}, keep)
	if err != nil {
		return fmt.Errorf("listing %s: %w", mapping.Resource.Resource, err)
	}
	c.seen[interest] = list.GetResourceVersion()
	return nil
}

func (c *copying) mapping(source string, selector revision.Selector) (*meta.RESTMapping, error) {
	mapper, err := c.Cluster.MapperOf(source)
	if err != nil {
		return nil, err
	}
	kind := schema.FromAPIVersionAndKind(selector.APIVersion, selector.Kind)
	if selector.Resource != "" {
		kinds, err := mapper.KindsFor(schema.GroupVersionResource{Group: selector.Group, Resource: strings.ToLower(selector.Resource)})
		if meta.IsNoMatchError(err) || err == nil && len(kinds) == 0 {
			return nil, fmt.Errorf("the cluster has no resource %q", schema.GroupResource{Group: selector.Group, Resource: selector.Resource})
		}
		if err != nil {
			return nil, err
		}
		kind = kinds[0]
	}
	return mapper.RESTMapping(kind.GroupKind(), kind.Version)
}
