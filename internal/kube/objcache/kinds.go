package objcache

import (
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// IsNamespaced reports whether objects of a kind live in namespaces.
func (c *Cluster) IsNamespaced(ref live.Ref) (bool, error) {
	_, mapping, err := c.mapping(ref)
	return err == nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace, err
}

// HasStrayNamespace reports whether a stored reference gives a namespace to an object that cannot have one.
// Unless that namespace is dropped, the reference is not equal to one that names the same object correctly.
func (c *Cluster) HasStrayNamespace(stored v1beta1.ClusterObjectReference) bool {
	if stored.Namespace == "" {
		return false
	}
	ref := live.RefFrom(stored)
	namespaced, err := c.IsNamespaced(ref)
	if cluster.IsUnreachable(err) || cluster.IsUnknown(err) {
		ref.Cluster = "" // the hub cluster most likely has the same kind
		namespaced, err = c.IsNamespaced(ref)
	}
	if meta.IsNoMatchError(err) {
		ref.Version = "" // any version that is served
		namespaced, err = c.IsNamespaced(ref)
	}
	return err == nil && !namespaced
}

// Resource returns a client for the kind and namespace of ref.
func (c *Cluster) Resource(ref live.Ref) (dynamic.ResourceInterface, error) {
	v, mapping, err := c.mapping(ref)
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		return v.client.Resource(mapping.Resource).Namespace(ref.Namespace), nil
	}
	return v.client.Resource(mapping.Resource), nil
}

// Rediscover asks the server in which version it serves the kind of ref. It reports false only when the server has said that it serves none.
func (c *Cluster) Rediscover(ref live.Ref) (live.Ref, bool, error) {
	v, err := c.viewOf(ref.Cluster)
	if err != nil {
		return ref, false, err
	}
	groups, err := v.discovery.ServerGroups()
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
		if served, err := v.serves(ref.WithVersion(version)); served || err != nil {
			ref.Version = version
			return ref, served, err
		}
	}
	return ref, false, nil
}

// confirmAbsence returns nil if a 404 was about the object. The server also answers so for a version that it has stopped serving.
func (c *Cluster) confirmAbsence(ref live.Ref, notFound error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](notFound); ok && !apierrors.IsUnexpectedServerError(notFound) {
		if details := status.Status().Details; details != nil && details.Name == ref.Name {
			return nil
		}
	}
	v, err := c.viewOf(ref.Cluster)
	if err != nil {
		return err
	}
	if served, err := v.serves(ref.GVK()); served || err != nil {
		return err
	}
	return &meta.NoKindMatchError{GroupKind: ref.GroupKind, SearchedVersions: []string{ref.Version}}
}

func (v *view) serves(gvk schema.GroupVersionKind) (bool, error) {
	served, err := v.discovery.ServerResourcesForGroupVersion(gvk.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil && slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool {
		return resource.Kind == gvk.Kind && !strings.Contains(resource.Name, "/")
	}), err
}

func (c *Cluster) mapping(ref live.Ref) (*view, *meta.RESTMapping, error) {
	v, err := c.viewOf(ref.Cluster)
	if err != nil {
		return nil, nil, err
	}
	mapping, err := v.mapping(ref)
	return v, mapping, err
}
