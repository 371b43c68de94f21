package catalog

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/live"
	"mizzen.dev/mizzen/internal/revision"
)

const listPageItems = 100

// Copier reads the objects that ref-objects components refer to.
type Copier struct {
	// Reader must ask the server, so that each read is checked against the identity in its context.
	Reader client.Reader
	Mapper meta.RESTMapper
	Reach  revision.Reach
	// MaxFileBytes is --max-http-reply-bytes, and MaxObjects is --max-rendered-objects.
	MaxFileBytes int64
	MaxObjects   int
}

// Copies is what a Copier has read.
type Copies struct {
	Objects []v1beta1.ReferredObject
	// Seen holds what was read from the cluster, with the version that it had.
	Seen map[live.Interest]string
}

// SourceError is a fault in the properties of a ref-objects component, which only an edit can mend.
type SourceError struct{ error }

// Copy reads all that the components of app refer to.
func (c Copier) Copy(ctx context.Context, app *v1beta1.Application) (Copies, error) {
	read := &copying{Copier: c, seen: map[live.Interest]string{}}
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
	if c.objects = append(c.objects, objects...); len(c.objects) > c.MaxObjects {
		return fmt.Errorf("the Application refers to more than the limit of %d objects (--max-rendered-objects)", c.MaxObjects)
	}
	return nil
}

func (c *copying) selected(ctx context.Context, selector revision.Selector) error {
	if !selector.IsLocal() {
		return &SourceError{fmt.Errorf("cluster %q cannot be reached: this version reads from the control plane only", selector.Cluster)}
	}
	mapping, err := c.mapping(selector)
	if err != nil {
		return err
	}
	var interest live.Interest
	interest.GroupKind, interest.Version, interest.Name = mapping.GroupVersionKind.GroupKind(), mapping.GroupVersionKind.Version, selector.Name
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		interest.Namespace = selector.Namespace
	}
	if selector.Name == "" {
		return c.labelled(ctx, interest, selector.Labels(), mapping.Resource.Resource)
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(interest.GVK())
	if err := c.Reader.Get(ctx, interest.NamespacedName, object); err != nil {
		return fmt.Errorf("reading %s: %w", interest.Key, err)
	}
	c.seen[interest] = object.GetResourceVersion()
	return c.keep(revision.Copy(object, mapping.Resource.Resource))
}

func (c *copying) labelled(ctx context.Context, interest live.Interest, wanted labels.Set, resource string) error {
	selector, err := labels.ValidatedSelectorFromSet(wanted)
	if err != nil {
		return &SourceError{fmt.Errorf("labelSelector: %w", err)}
	}
	interest.Labels = selector.String()
	options := &client.ListOptions{Namespace: interest.Namespace, LabelSelector: selector, Limit: listPageItems}
	for {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(interest.GVK().GroupVersion().WithKind(interest.Kind + "List"))
		if err := c.Reader.List(ctx, page, options); err != nil {
			return fmt.Errorf("listing %s: %w", resource, err)
		}
		for i := range page.Items {
			if err := c.keep(revision.Copy(&page.Items[i], resource)); err != nil {
				return err
			}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			c.seen[interest] = page.GetResourceVersion()
			return nil
		}
	}
}

func (c *copying) mapping(selector revision.Selector) (*meta.RESTMapping, error) {
	kind := schema.FromAPIVersionAndKind(selector.APIVersion, selector.Kind)
	if selector.Resource != "" {
		kinds, err := c.Mapper.KindsFor(schema.GroupVersionResource{Group: selector.Group, Resource: strings.ToLower(selector.Resource)})
		if meta.IsNoMatchError(err) || err == nil && len(kinds) == 0 {
			return nil, fmt.Errorf("the cluster has no resource %q", schema.GroupResource{Group: selector.Group, Resource: selector.Resource})
		}
		if err != nil {
			return nil, err
		}
		kind = kinds[0]
	}
	return c.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
}
