// Package operator has what the controllers of on-demand operators share with the Application controller: which kinds are
// registered, the wait for an operator, and the saved state of registered resources.
package operator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// Index has the registrations. It refuses every lookup until it is opened.
type Index struct {
	*external.SyncState
	cache     cache.Cache
	following atomic.Bool
}

// NewIndex returns one that has not synced.
func NewIndex(informers cache.Cache) *Index {
	return &Index{SyncState: external.NewSyncState(), cache: informers}
}

// Follow tells the listeners of every change of a kind, and returns once the cache has all its objects.
func (i *Index) Follow(ctx context.Context, kind client.Object) error {
	informer, err := i.cache.GetInformer(ctx, kind)
	if err == nil {
		i.following.Store(true)
		_, err = informer.AddEventHandler(external.OnAnyEvent(func(any) { i.NotifyChange() }))
	}
	return err
}

// AwaitAny returns true once there is a registration, and false if ctx ends first.
func (i *Index) AwaitAny(ctx context.Context) bool {
	found, stop := context.WithCancel(ctx)
	defer stop()
	look := func() {
		if found.Err() != nil {
			return
		}
		if all, _ := i.All(found); len(all) > 0 {
			stop()
		}
	}
	i.OnChange(look)
	look()
	<-found.Done()
	return ctx.Err() == nil
}

// All returns the registrations, oldest first. They are shared with the cache.
func (i *Index) All(ctx context.Context) (Registrations, error) {
	if err := i.WaitForSync(ctx); err != nil {
		return nil, fmt.Errorf("the OperatorRegistrations are not known: %w", err)
	}
	if !i.following.Load() {
		return nil, nil // there is no such CRD
	}
	var list extensions.OperatorRegistrationList
	if err := i.cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	slices.SortFunc(list.Items, func(a, b extensions.OperatorRegistration) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return list.Items, nil
}

// Registrations are ordered by age, since the older of two for one kind counts.
type Registrations []extensions.OperatorRegistration

// Named returns nil if there is none.
func (rs Registrations) Named(name string) *extensions.OperatorRegistration {
	if i := slices.IndexFunc(rs, func(r extensions.OperatorRegistration) bool { return r.Name == name }); i >= 0 {
		return &rs[i]
	}
	return nil
}

// Refusal says why a registration has no effect, or is nil.
func (rs Registrations) Refusal(r *extensions.OperatorRegistration) *external.Error {
	if _, err := metav1.LabelSelectorAsSelector(r.Spec.ClusterSelector); err != nil {
		return external.Invalid(extensions.ReasonInvalidParameters, "clusterSelector: %v", err)
	}
	for i := 0; i < len(rs) && rs[i].Name != r.Name; i++ {
		for _, ours := range r.Spec.Resources {
			if slices.ContainsFunc(rs[i].Spec.Resources, func(theirs extensions.RegisteredResource) bool {
				areDistinctTypes := ours.Type != "" && theirs.Type != "" && ours.Type != theirs.Type && ours.TypePath == theirs.TypePath
				return ours.GroupKind() == theirs.GroupKind() && !areDistinctTypes
			}) {
				return external.Invalid(extensions.ReasonConflict, "%s is registered by %s already", &ours, rs[i].Name)
			}
		}
	}
	return nil
}

// Find returns what registers an object, or nil.
func (rs Registrations) Find(object *unstructured.Unstructured) (*extensions.OperatorRegistration, *extensions.RegisteredResource) {
	for i := range rs {
		for j := range rs[i].Spec.Resources {
			if resource := &rs[i].Spec.Resources[j]; Covers(resource, object) && rs.Refusal(&rs[i]) == nil {
				return &rs[i], resource
			}
		}
	}
	return nil, nil
}

// StateOf returns where an object's state is, or nil if none is kept.
func (rs Registrations) StateOf(object *unstructured.Unstructured) *extensions.StateSpec {
	if _, resource := rs.Find(object); resource != nil {
		return resource.State
	}
	return nil
}

// KeepState reports whether state is kept for any type of a kind.
func (rs Registrations) KeepState(kind schema.GroupKind) bool {
	return slices.ContainsFunc(rs, func(r extensions.OperatorRegistration) bool {
		return slices.ContainsFunc(r.Spec.Resources, func(resource extensions.RegisteredResource) bool {
			return resource.State != nil && resource.GroupKind() == kind
		})
	})
}

// Covers reports whether an object is of a registered kind and type.
func Covers(resource *extensions.RegisteredResource, object *unstructured.Unstructured) bool {
	return resource.GroupKind() == object.GroupVersionKind().GroupKind() && (resource.Type == "" || valueAt(object, resource.TypePath) == resource.Type)
}

func valueAt(object *unstructured.Unstructured, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...)
	return value
}

// ClusterName spells the hub cluster as the kinds of this package do.
func ClusterName(name string) string { return cmp.Or(name, oam.LocalCluster) }

// SelectedClusters returns those that a registration is for, among the hub cluster and the members.
func SelectedClusters(r *extensions.OperatorRegistration, fleet *cluster.Fleet) (names []string, err error) {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(r.Spec.ClusterSelector, &metav1.LabelSelector{}))
	if err != nil {
		return nil, err
	}
	members, err := fleet.Members()
	for _, member := range append(slices.Clone(members), cluster.Registration{Name: oam.LocalCluster}) {
		if selector.Matches(labels.Set(member.Labels)) {
			names = append(names, member.Name)
		}
	}
	return names, err
}

// ObjectOf names an object without its cluster.
func ObjectOf(key live.Key) extensions.StateObject {
	return extensions.StateObject{Group: key.Group, Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}
}
