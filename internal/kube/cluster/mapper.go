package cluster

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Mapper is a REST mapper whose API groups can be invalidated. controller-runtime's keeps for ever what it has once found,
// and a CRD can come back with another scope, plural or set of versions.
type Mapper struct {
	// RESTMapper answers for the groups that are not in groups.
	meta.RESTMapper

	discovery discovery.DiscoveryInterface
	// all answers for a resource whose group is not known. RESTMapper finds one only on servers with aggregated discovery.
	all meta.ResettableRESTMapper
	// rediscoverAll keeps a misspelt resource from costing a whole discovery at each try.
	rediscoverAll *rate.Sometimes
	allIsStale    atomic.Bool
	// byGroup has each group that is asked for discovered by itself.
	byGroup bool
	// groups holds a *groupDiscovery for each such group, and for each that has been invalidated or asked for its verbs.
	groups     sync.Map
	generation atomic.Uint64
}

// NewMapper returns a Mapper that sends no request until it is asked.
func NewMapper(config *rest.Config, httpClient *http.Client) (*Mapper, error) {
	first, err := apiutil.NewDynamicRESTMapper(rest.CopyConfig(config), httpClient)
	if err != nil {
		return nil, err
	}
	return AsMapper(first, config, httpClient)
}

// NewMapperByGroup is NewMapper for a controller. It discovers only the groups that it is asked for, each under a lock of its own, so
// an aggregated API that hangs holds up no other. A whole cluster's kinds also take 400 KiB of memory, and ten times that with many CRDs.
func NewMapperByGroup(config *rest.Config, httpClient *http.Client) (*Mapper, error) {
	m, err := NewMapper(config, httpClient)
	if err == nil {
		m.byGroup = true
	}
	return m, err
}

// AsMapper returns mapper itself if it is a Mapper, so that all of its users share an invalidation. Any other is wrapped.
func AsMapper(mapper meta.RESTMapper, config *rest.Config, httpClient *http.Client) (*Mapper, error) {
	if m, is := mapper.(*Mapper); is {
		return m, nil
	}
	client, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return &Mapper{
		RESTMapper: mapper, discovery: client,
		all: restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(client)), rediscoverAll: &rate.Sometimes{Interval: 5 * time.Second},
	}, nil
}

// Invalidate has a group discovered again when it is next asked for. Kubernetes' own kinds never change, and are left alone.
func (m *Mapper) Invalidate(group string) {
	if !scheme.Scheme.IsGroupRegistered(group) {
		m.groups.Store(group, &groupDiscovery{client: m.discovery, name: group})
		m.allIsStale.Store(true)
		m.generation.Add(1)
	}
}

// Generation changes at each invalidation. Whoever keeps an answer must read it before asking, and ask again once it differs.
func (m *Mapper) Generation() uint64 { return m.generation.Load() }

// IsUnwatchable reports whether discovery lists a resource without the verb watch.
//
// Kubernetes' storage gives every resource that verb, along with dry runs, resource versions and managed fields. So one without it
// is an aggregated API's own code, of which none of those can be expected. Above all, it may carry out a dry run.
func (m *Mapper) IsUnwatchable(resource schema.GroupVersionResource) (bool, error) {
	if scheme.Scheme.IsGroupRegistered(resource.Group) {
		return false, nil
	}
	return askGroup(m.group(resource.Group), func(found *discovered) (bool, error) {
		for _, served := range found.resources[resource.Version] {
			if served.Name == resource.Resource {
				return !slices.Contains(served.Verbs, "watch"), nil
			}
		}
		return false, &meta.NoResourceMatchError{PartialResource: resource}
	})
}

// KindFor implements meta.RESTMapper.
func (m *Mapper) KindFor(resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	return askOfResource(m, resource, func(r meta.RESTMapper) (schema.GroupVersionKind, error) { return r.KindFor(resource) })
}

// KindsFor implements meta.RESTMapper.
func (m *Mapper) KindsFor(resource schema.GroupVersionResource) ([]schema.GroupVersionKind, error) {
	return askOfResource(m, resource, func(r meta.RESTMapper) ([]schema.GroupVersionKind, error) { return r.KindsFor(resource) })
}

// ResourceFor implements meta.RESTMapper.
func (m *Mapper) ResourceFor(resource schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	return askOfResource(m, resource, func(r meta.RESTMapper) (schema.GroupVersionResource, error) { return r.ResourceFor(resource) })
}

// ResourcesFor implements meta.RESTMapper.
func (m *Mapper) ResourcesFor(resource schema.GroupVersionResource) ([]schema.GroupVersionResource, error) {
	return askOfResource(m, resource, func(r meta.RESTMapper) ([]schema.GroupVersionResource, error) { return r.ResourcesFor(resource) })
}

// RESTMapping implements meta.RESTMapper.
func (m *Mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	return ask(m, kind.Group, func(r meta.RESTMapper) (*meta.RESTMapping, error) { return r.RESTMapping(kind, versions...) })
}

// RESTMappings implements meta.RESTMapper.
func (m *Mapper) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	return ask(m, kind.Group, func(r meta.RESTMapper) ([]*meta.RESTMapping, error) { return r.RESTMappings(kind, versions...) })
}

func (m *Mapper) group(name string) *groupDiscovery {
	held, _ := m.groups.LoadOrStore(name, &groupDiscovery{client: m.discovery, name: name})
	return held.(*groupDiscovery)
}

func ask[T any](m *Mapper, group string, question func(meta.RESTMapper) (T, error)) (T, error) {
	if _, isHeld := m.groups.Load(group); !isHeld && !m.byGroup {
		return question(m.RESTMapper)
	}
	return askGroup(m.group(group), func(found *discovered) (T, error) { return question(found.mapper) })
}

// askOfResource is ask for a resource. One without a version is as a user spells it, whose group may be left out or cut short.
func askOfResource[T any](m *Mapper, resource schema.GroupVersionResource, question func(meta.RESTMapper) (T, error)) (T, error) {
	answer, err := ask(m, resource.Group, question)
	if resource.Version != "" || !meta.IsNoMatchError(err) {
		return answer, err
	}
	if m.allIsStale.Swap(false) {
		m.all.Reset()
	}
	answer, err = question(m.all)
	if meta.IsNoMatchError(err) {
		m.rediscoverAll.Do(m.all.Reset)
		return question(m.all)
	}
	return answer, err
}

// groupDiscovery is the discovery of one API group. That costs a few small requests, where a whole cluster's can take megabytes.
type groupDiscovery struct {
	client discovery.DiscoveryInterface
	name   string

	// discovering makes concurrent askers share one discovery.
	discovering sync.Mutex
	latest      atomic.Pointer[discovered]
}

type discovered struct {
	mapper meta.RESTMapper
	// resources is by version.
	resources map[string][]metav1.APIResource
	// failure says why a version is missing from the above, if one is.
	failure error
}

// askGroup goes to the server only for what it does not know. It says "no match" only if the whole group has answered.
func askGroup[T any](g *groupDiscovery, question func(*discovered) (T, error)) (T, error) {
	known := g.latest.Load()
	if known != nil {
		if answer, err := question(known); !meta.IsNoMatchError(err) {
			return answer, err
		}
	}
	known = g.after(known)
	answer, err := question(known)
	if meta.IsNoMatchError(err) && known.failure != nil {
		err = fmt.Errorf("discovering API group %s: %w", g.name, known.failure)
	}
	return answer, err
}

// after returns a discovery that is later than old, which may be nil.
func (g *groupDiscovery) after(old *discovered) *discovered {
	g.discovering.Lock()
	defer g.discovering.Unlock()
	if g.latest.Load() == old {
		g.latest.Store(g.discover())
	}
	return g.latest.Load()
}

func (g *groupDiscovery) discover() *discovered {
	found := &discovered{resources: map[string][]metav1.APIResource{}}
	group, err := g.versions()
	if !apierrors.IsNotFound(err) {
		found.failure = err
	}
	for _, version := range group.Versions {
		list, err := g.client.ServerResourcesForGroupVersion(version.GroupVersion)
		if err == nil {
			found.resources[version.Version] = list.APIResources
		} else if !apierrors.IsNotFound(err) {
			found.failure = err
		}
	}
	found.mapper = restmapper.NewDiscoveryRESTMapper([]*restmapper.APIGroupResources{{Group: group, VersionedResources: found.resources}})
	return found
}

func (g *groupDiscovery) versions() (group metav1.APIGroup, err error) {
	if g.name == corev1.GroupName {
		only := metav1.GroupVersionForDiscovery{GroupVersion: corev1.SchemeGroupVersion.String(), Version: corev1.SchemeGroupVersion.Version}
		return metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only}, nil
	}
	// A mapper is given no context. The transport has a time limit.
	err = g.client.RESTClient().Get().AbsPath("/apis", g.name).Do(context.Background()).Into(&group)
	return group, err
}
