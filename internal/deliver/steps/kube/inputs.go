package kube

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

// Cluster is the input that names a cluster.
type Cluster string

// Ref returns a reference to an object of the cluster or, without a name, to its kind.
func (c Cluster) Ref(apiVersion, kind, namespace, name string) live.Ref {
	return live.RefFrom(v1beta1.ClusterObjectReference{
		Cluster:         string(c),
		ObjectReference: corev1.ObjectReference{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name},
	})
}

// Ref returns a reference to an object of the hub cluster or, without a name, to its kind.
func Ref(apiVersion, kind, namespace, name string) live.Ref {
	return Cluster(oam.LocalCluster).Ref(apiVersion, kind, namespace, name)
}

// Value is an input that holds or names an object.
type Value struct{ unstructured.Unstructured }

// UnmarshalJSON replaces that of Unstructured, whose error for a missing kind quotes the whole object.
func (v *Value) UnmarshalJSON(data []byte) error { return kjson.Unmarshal(data, &v.Object) }

// kind returns the object's kind, in a cluster and a namespace.
func (v *Value) kind(cluster Cluster, namespace string) (live.Ref, error) {
	ref := cluster.Ref(v.GetAPIVersion(), v.GetKind(), namespace, "")
	if ref.Version == "" || ref.Kind == "" {
		return ref, redact.Safe("the object needs a valid apiVersion and a kind")
	}
	return ref, nil
}

// Ref returns the reference to the object in a cluster. It is in the namespace "default" unless it says otherwise.
func (v *Value) Ref(cluster Cluster) (live.Ref, error) {
	namespace, _, err := unstructured.NestedFieldNoCopy(v.Object, "metadata", "namespace")
	if _, isText := namespace.(string); err != nil || namespace != nil && !isText {
		return live.Ref{}, redact.Safe("the object's metadata.namespace must be a string")
	}
	ref, err := v.kind(cluster, cmp.Or(v.GetNamespace(), metav1.NamespaceDefault))
	ref.Name = v.GetName()
	if err == nil && ref.Name == "" {
		err = redact.Safe("the object needs a metadata.name")
	}
	return ref, err
}

// target is the inputs that name one object.
type target struct {
	Cluster Cluster `json:"cluster"`
	Value   Value   `json:"value"`
}

func (t *target) ref() (live.Ref, error) { return t.Value.Ref(t.Cluster) }

type filter struct {
	Namespace      string            `json:"namespace"`
	MatchingLabels map[string]string `json:"matchingLabels"`
}

func (f filter) options() (metav1.ListOptions, error) {
	selector, err := objcache.SelectorFor(f.MatchingLabels)
	if err != nil {
		err = redact.WithSummary(fmt.Errorf("filter.matchingLabels: %w", err), "filter.matchingLabels is not valid")
	}
	return metav1.ListOptions{LabelSelector: selector}, err
}
