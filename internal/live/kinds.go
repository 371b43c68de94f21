package live

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// IsNamespaced reports whether objects of a kind live in namespaces.
func (c *Cluster) IsNamespaced(ref Ref) (bool, error) {
	mapping, err := c.mapping(ref)
	return err == nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace, err
}

// HasStrayNamespace reports whether a stored reference gives a namespace to an object that cannot have one.
// Left so, it would pass for another object than the same one recorded without.
func (c *Cluster) HasStrayNamespace(stored v1beta1.ClusterObjectReference) bool {
	if stored.Namespace == "" {
		return false
	}
	ref := RefFrom(stored)
	namespaced, err := c.IsNamespaced(ref)
	if meta.IsNoMatchError(err) {
		ref.Version = "" // any that is served
		namespaced, err = c.IsNamespaced(ref)
	}
	return err == nil && !namespaced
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

// Rediscover asks the server in which version it serves the kind of ref. It reports false only when the server has said that it serves none.
func (c *Cluster) Rediscover(ref Ref) (Ref, bool, error) {
	groups, err := c.discovery.ServerGroups()
	if err != nil {
		return ref, false, err
	}
	// An aggregated API that is down may be missing from the list, but answers for its own version with an error.
	versions := []string{ref.Version}
	for _, group := range groups.Groups {
		for _, version := range group.Versions {
			if group.Name == ref.Group && version.Version != ref.Version {
				versions = append(versions, version.Version)
			}
		}
	}
	for _, version := range versions {
		if served, err := c.serves(ref.WithVersion(version)); served || err != nil {
			ref.Version = version
			return ref, served, err
		}
	}
	return ref, false, nil
}

// confirmAbsence returns nil if a 404 was about the object. The server also answers so for a version that it has stopped serving.
func (c *Cluster) confirmAbsence(ref Ref, notFound error) error {
	if status, is := errors.AsType[*apierrors.StatusError](notFound); is && !apierrors.IsUnexpectedServerError(notFound) {
		if details := status.Status().Details; details != nil && details.Name == ref.Name {
			return nil
		}
	}
	if served, err := c.serves(ref.GVK()); served || err != nil {
		return err
	}
	return &meta.NoKindMatchError{GroupKind: ref.GroupKind, SearchedVersions: []string{ref.Version}}
}

func (c *Cluster) serves(gvk schema.GroupVersionKind) (bool, error) {
	served, err := c.discovery.ServerResourcesForGroupVersion(gvk.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil && slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool {
		return resource.Kind == gvk.Kind && !strings.Contains(resource.Name, "/")
	}), err
}

func (c *Cluster) mapping(ref Ref) (*meta.RESTMapping, error) {
	if ref.Cluster != "" {
		return nil, fmt.Errorf("cluster %q cannot be reached: this version delivers to the control plane only", ref.Cluster)
	}
	if known, found := c.mappings.Load(ref.GVK()); found {
		return known.(*meta.RESTMapping), nil
	}
	mapping, err := c.mapper.RESTMapping(ref.GroupKind, ref.Version)
	if err == nil {
		c.mappings.Store(ref.GVK(), mapping)
	}
	return mapping, err
}
