package objcache

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// IsNamespaced reports whether objects of a kind live in namespaces.
func (c *Cluster) IsNamespaced(ref live.Ref) (bool, error) {
	_, mapping, err := c.mapping(ref)
	return err == nil && isNamespaced(mapping), err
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

// IsUnwatchable reports whether a kind is one that an aggregated API serves without Kubernetes' storage. See cluster.Mapper.
func (c *Cluster) IsUnwatchable(ref live.Ref) (bool, error) {
	v, mapping, err := c.mapping(ref)
	if err != nil {
		return false, err
	}
	return v.mapper.IsUnwatchable(mapping.Resource)
}

// InvalidateKind has a kind discovered again when it is next asked for. A request that fails sees to that itself, so this is for
// whoever refuses an object for its kind's scope.
func (c *Cluster) InvalidateKind(ref live.Ref) {
	if v, err := c.viewOf(ref.Cluster); err == nil {
		v.mapper.Invalidate(ref.Group)
	}
}

// Resource returns a client for the kind and namespace of ref.
func (c *Cluster) Resource(ref live.Ref) (dynamic.ResourceInterface, error) {
	v, mapping, err := c.mapping(ref)
	if err != nil {
		return nil, err
	}
	return v.resource(mapping, ref.Namespace), nil
}

func (v *view) resource(mapping *meta.RESTMapping, namespace string) dynamic.ResourceInterface {
	if isNamespaced(mapping) {
		return v.client.Resource(mapping.Resource).Namespace(namespace)
	}
	return v.client.Resource(mapping.Resource)
}

func isNamespaced(mapping *meta.RESTMapping) bool {
	return mapping.Scope.Name() == meta.RESTScopeNameNamespace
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
		if served, err := v.served(ref.WithVersion(version)); served != nil || err != nil {
			ref.Version = version
			return ref, served != nil, err
		}
	}
	return ref, false, nil
}

// confirmAbsence returns nil if a 404 was about the object. The server also answers so for a version that it has stopped serving,
// and for a kind whose CRD has come back with another plural or scope than that of the mapping which was used.
func (v *view) confirmAbsence(ref live.Ref, used *meta.RESTMapping, notFound error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](notFound); ok && !apierrors.IsUnexpectedServerError(notFound) {
		if details := status.Status().Details; details != nil && details.Name == ref.Name {
			return nil
		}
	}
	served, err := v.served(ref.GVK())
	switch {
	case err != nil:
		return err
	case served == nil:
		err = &meta.NoKindMatchError{GroupKind: ref.GroupKind, SearchedVersions: []string{ref.Version}}
	case served.Name != used.Resource.Resource || served.Namespaced != isNamespaced(used):
		err = fmt.Errorf("the plural or the scope of kind %s has just changed", ref.GroupKind)
	default:
		return nil
	}
	v.mapper.Invalidate(ref.Group)
	return err
}

// served asks the server for the resource of a kind. Nil means that it has none.
func (v *view) served(gvk schema.GroupVersionKind) (*metav1.APIResource, error) {
	list, err := v.discovery.ServerResourcesForGroupVersion(gvk.GroupVersion().String())
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	for _, resource := range list.APIResources {
		if resource.Kind == gvk.Kind && !strings.Contains(resource.Name, "/") {
			return &resource, nil
		}
	}
	return nil, nil
}

func (c *Cluster) mapping(ref live.Ref) (*view, *meta.RESTMapping, error) {
	v, err := c.viewOf(ref.Cluster)
	if err != nil {
		return nil, nil, err
	}
	mapping, err := v.mapping(ref)
	return v, mapping, err
}
