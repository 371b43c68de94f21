package live

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Dependencies are the objects that the API server looks up before it admits another. A key without a name stands for
// all of its kind in its namespace.
type Dependencies []Key

// DependenciesOf returns those of a rendered object. It knows Kubernetes' own admission, and nothing of webhooks.
func DependenciesOf(object *unstructured.Unstructured) Dependencies {
	ref := DestinationOf(object)
	field := func(path ...string) string {
		value, _, _ := unstructured.NestedString(object.Object, path...)
		return value
	}
	key := func(group, kind, namespace, name string) Key {
		return Key{Cluster: ref.Cluster, GroupKind: schema.GroupKind{Group: group, Kind: kind}, NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
	}
	ifNamed := func(keys ...Key) Dependencies {
		return slices.DeleteFunc(keys, func(k Key) bool { return k.Name == "" })
	}

	switch ref.GroupKind {
	case schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}, schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}:
		// The server checks that the writer has every right of the role, unless the writer may bind any.
		role := key(rbacv1.GroupName, field("roleRef", "kind"), "", field("roleRef", "name"))
		if role.Kind == "Role" {
			role.Namespace = ref.Namespace
		}
		return ifNamed(role)
	case schema.GroupKind{Kind: "Pod"}:
		return append(ifNamed(
			key(corev1.GroupName, "ServiceAccount", ref.Namespace, cmp.Or(field("spec", "serviceAccountName"), field("spec", "serviceAccount"), "default")),
			key(schedulingv1.GroupName, "PriorityClass", "", field("spec", "priorityClassName")),
			key(nodev1.GroupName, "RuntimeClass", "", field("spec", "runtimeClassName")),
		), key(corev1.GroupName, "LimitRange", ref.Namespace, "")) // a quota may insist on the limits that it fills in
	case schema.GroupKind{Kind: "PersistentVolumeClaim"}:
		// A claim may grow only if its class allows that.
		return ifNamed(key(storagev1.GroupName, "StorageClass", "", field("spec", "storageClassName")))
	default:
		return nil
	}
}

// Has reports whether an object is one of them.
func (d Dependencies) Has(key Key) bool {
	anyName := key
	anyName.Name = ""
	return slices.Contains(d, key) || slices.Contains(d, anyName)
}

// MayLackDependency reports whether err is of the sort that the server gives when a dependency is missing or out of date.
// It names the dependency only in its text.
func MayLackDependency(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err)
}
