// Package live names Kubernetes objects, and holds one version of an object in the compact form that health and repair read.
// It has no client. Package objcache keeps such objects current.
package live

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// Key identifies an object whatever its API version. Cluster is empty for the hub cluster.
type Key struct {
	Cluster string
	schema.GroupKind
	types.NamespacedName
}

// String gives the key as people read it: Deployment shop/web.
func (k Key) String() string {
	name := k.Name
	if k.Namespace != "" {
		name = k.Namespace + "/" + name
	}
	if k.Cluster != "" {
		name += " in cluster " + k.Cluster
	}
	return k.Kind + " " + name
}

// Ref is a Key with the API version in which to read and write the object.
type Ref struct {
	Key
	Version string
}

// RefOf returns the reference to an object or a manifest.
func RefOf(object *unstructured.Unstructured) Ref {
	return RefFrom(v1beta1.ClusterObjectReference{ObjectReference: corev1.ObjectReference{
		APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(),
	}})
}

// DestinationOf is RefOf for a rendered object, whose label says which cluster it goes to.
func DestinationOf(object *unstructured.Unstructured) Ref {
	ref := RefOf(object)
	name, _, _ := unstructured.NestedString(object.Object, "metadata", "labels", oam.LabelCluster)
	ref.Cluster = ClusterName(name)
	return ref
}

// RefFrom reads a reference as trackers and status store it.
func RefFrom(stored v1beta1.ClusterObjectReference) Ref {
	gvk := stored.GroupVersionKind()
	return Ref{Version: gvk.Version, Key: Key{
		Cluster:        ClusterName(stored.Cluster),
		GroupKind:      gvk.GroupKind(),
		NamespacedName: types.NamespacedName{Namespace: stored.Namespace, Name: stored.Name},
	}}
}

// Stored is the reverse of RefFrom.
func (r Ref) Stored() v1beta1.ClusterObjectReference {
	return v1beta1.ClusterObjectReference{Cluster: r.Cluster, ObjectReference: corev1.ObjectReference{
		APIVersion: r.GVK().GroupVersion().String(), Kind: r.Kind, Namespace: r.Namespace, Name: r.Name,
	}}
}

// GVK returns the group, version and kind.
func (r Ref) GVK() schema.GroupVersionKind { return r.WithVersion(r.Version) }

// IsSecret reports whether the key is that of a Secret.
func (k Key) IsSecret() bool { return k.Group == "" && k.Kind == "Secret" }

// OwnerOf reads the ownership labels. Unless both are set, the result is empty.
func OwnerOf(labels map[string]string) types.NamespacedName { return ownerIn(lookupIn(labels)) }

// lookup returns the value of a label or an annotation.
type lookup func(key string) string

func lookupIn(entries map[string]string) lookup {
	return func(key string) string { return entries[key] }
}

func ownerIn(label lookup) types.NamespacedName {
	owner := types.NamespacedName{Namespace: label(oam.LabelAppNamespace), Name: label(oam.LabelAppName)}
	if owner.Namespace == "" || owner.Name == "" {
		return types.NamespacedName{}
	}
	return owner
}

// ClusterName returns a cluster's name as a Key has it: empty for the hub cluster.
func ClusterName(name string) string {
	if name == oam.LocalCluster {
		return ""
	}
	return name
}

// Interest is what a watch can be kept on: one object or, without a name, those of a kind that match Labels.
type Interest struct {
	Ref
	Labels string
	// ProblemsOnly is set for pods of which nothing counts but why they are not ready.
	ProblemsOnly bool
}

// PodsOf returns the interest in why the pods of a workload are not ready.
func PodsOf(cluster, namespace, selector string) Interest {
	pods := Interest{Ref: Ref{Version: "v1"}, Labels: selector, ProblemsOnly: true}
	pods.Cluster, pods.Kind, pods.Namespace = cluster, "Pod", namespace
	return pods
}

// The kinds that other objects depend on, and that take those along when they are deleted.
var (
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	CRDKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// IsPrerequisite reports whether other objects cannot even pass a dry run until this one exists.
func (k Key) IsPrerequisite() bool { return k.GroupKind == NamespaceKind || k.GroupKind == CRDKind }
