package steps

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

// Kube answers the calls of vela/kube. It reads no cache, so every call is checked against the caller's identity.
type Kube struct {
	Cluster *objcache.Cluster
}

type kubeParams struct {
	Cluster  string                    `json:"cluster"`
	Resource unstructured.Unstructured `json:"resource"`
	Filter   struct {
		Namespace      string            `json:"namespace"`
		MatchingLabels map[string]string `json:"matchingLabels"`
	} `json:"filter"`
	Options struct {
		ThreeWayMergePatch struct {
			Enabled *bool `json:"enabled"`
		} `json:"threeWayMergePatch"`
	} `json:"options"`
	Patch struct {
		Type string          `json:"type"`
		Data json.RawMessage `json:"data"`
	} `json:"patch"`
}

// kubeCall is a call whose kind has been found.
type kubeCall struct {
	kubeParams
	cluster    *objcache.Cluster
	kind       live.Ref
	namespaced bool
}

func (k *Kube) function(verb func(context.Context, kubeCall) (json.Marshaler, error)) function {
	return function{run: func(ctx context.Context, raw json.RawMessage) (r reply, err error) {
		c := kubeCall{cluster: k.Cluster}
		c.kubeParams, err = decode[kubeParams](raw)
		if err != nil {
			return r, err
		}
		// A call that names no cluster is for the hub cluster, wherever its component is placed.
		gvk := c.Resource.GroupVersionKind()
		c.kind = live.Ref{Version: gvk.Version, Key: live.Key{Cluster: live.ClusterName(c.Cluster), GroupKind: gvk.GroupKind()}}
		cluster.Visit(ctx, c.kind.Cluster)
		c.kind, err = k.Cluster.Resolve(c.kind)
		if err != nil {
			return r, err
		}
		c.namespaced, err = k.Cluster.IsNamespaced(c.kind)
		if err != nil {
			return r, err
		}
		result, err := verb(ctx, c)
		if err != nil {
			return r, err
		}
		r.secret = c.kind.IsSecret()
		r.value, err = result.MarshalJSON()
		return r, err
	}}
}

// in ignores the namespace for a kind that has none.
func (c kubeCall) in(namespace string) (dynamic.ResourceInterface, error) {
	c.kind.Namespace = namespace
	return c.cluster.Resource(c.kind)
}

// object returns the client for the one object that the call names.
func (c kubeCall) object() (dynamic.ResourceInterface, error) {
	if c.namespaced && c.Resource.GetNamespace() == "" {
		return nil, plainError("resource.metadata.namespace is required for this kind")
	}
	return c.in(c.Resource.GetNamespace())
}

func get(ctx context.Context, c kubeCall) (json.Marshaler, error) {
	api, err := c.object()
	if err != nil {
		return nil, err
	}
	return api.Get(ctx, c.Resource.GetName(), metav1.GetOptions{})
}

func (l Limits) list(ctx context.Context, c kubeCall) (json.Marshaler, error) {
	selector, err := objcache.SelectorFor(c.Filter.MatchingLabels)
	if err != nil {
		return nil, fmt.Errorf("filter.matchingLabels: %w", err)
	}
	api, err := c.in(c.Filter.Namespace)
	if err != nil {
		return nil, err
	}
	items := []json.RawMessage{}
	var size int64
	list, err := objcache.ListPages(ctx, api, metav1.ListOptions{LabelSelector: selector}, func(item *unstructured.Unstructured) error {
		data, err := item.MarshalJSON()
		if err != nil {
			return err
		}
		items, size = append(items, data), size+int64(len(data))
		return l.CheckResults(size)
	})
	if err != nil {
		return nil, err
	}
	list.Object["items"] = items
	return list, nil
}
