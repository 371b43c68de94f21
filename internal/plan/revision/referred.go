package revision

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// AnnotationURL says where a referred object was downloaded.
const AnnotationURL = "app.oam.dev/resource-url"

// annotationResource is on a stored copy whose kind cannot be told from the name of its resource.
const annotationResource = "mizzen.dev/resource"

// annotationCluster is on the stored copies of an Application that reads from members. One without it may be of any cluster.
const annotationCluster = "mizzen.dev/source-cluster"

// ownAnnotations are what controllers say of the source, and would be untrue of a copy.
var ownAnnotations = []string{
	oam.AnnotationSharedBy, oam.AnnotationLastApplied, oam.AnnotationLastAppliedTime, "deployment.kubernetes.io/revision",
}

// Copy returns what a revision keeps of a live object, which belongs to a resource of that plural name.
func Copy(source *unstructured.Unstructured, resource string) *unstructured.Unstructured {
	object := source.DeepCopy()
	delete(object.Object, "status")
	for _, field := range []string{
		"resourceVersion", "generation", "uid", "ownerReferences", "managedFields",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	if address, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP"); object.GetAPIVersion() == "v1" &&
		object.GetKind() == "Service" && address != corev1.ClusterIPNone {
		unstructured.RemoveNestedField(object.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(object.Object, "spec", "clusterIPs")
	}
	dropAnnotations(object, func(key string) bool { return key == AnnotationURL || slices.Contains(ownAnnotations, key) })
	if !isOfResource(object, resource) {
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{annotationResource: resource}))
	}
	return object
}

// NoteSource keeps a copy apart from those of the same name that other clusters have.
func NoteSource(object *unstructured.Unstructured, s Selector) {
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{annotationCluster: s.cluster()}))
}

func dropAnnotations(object *unstructured.Unstructured, unwanted func(key string) bool) {
	object.SetAnnotations(without(object.GetAnnotations(), unwanted))
}

func without(entries map[string]string, unwanted func(key string) bool) map[string]string {
	maps.DeleteFunc(entries, func(key, _ string) bool { return unwanted(key) })
	if len(entries) == 0 {
		return nil
	}
	return entries
}

// isOfResource stands in for the server's discovery, so that a revision needs nothing but itself.
func isOfResource(object *unstructured.Unstructured, resource string) bool {
	kind, resource := strings.ToLower(object.GetKind()), strings.ToLower(resource)
	return slices.Contains([]string{kind, kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies", object.GetAnnotations()[annotationResource]}, resource)
}

func keyOf(object *unstructured.Unstructured) string {
	return object.GroupVersionKind().String() + "|" + object.GetNamespace() + "/" + object.GetName()
}

// Referred returns objects as a revision stores them: once each, in an order that depends on nothing else.
func Referred(objects []*unstructured.Unstructured) ([]v1beta1.ReferredObject, error) {
	byKey := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		annotations := object.GetAnnotations()
		byKey[keyOf(object)+" "+annotations[AnnotationURL]+annotations[annotationCluster]] = object
	}
	var referred []v1beta1.ReferredObject
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		raw, err := json.Marshal(byKey[key].Object)
		if err != nil {
			return nil, err
		}
		referred = append(referred, v1beta1.ReferredObject{RawExtension: runtime.RawExtension{Raw: raw}})
	}
	return referred, nil
}

func referredIn(snapshot *v1beta1.Snapshot) ([]*unstructured.Unstructured, error) {
	objects := make([]*unstructured.Unstructured, len(snapshot.ReferredObjects))
	for i, stored := range snapshot.ReferredObjects {
		objects[i] = &unstructured.Unstructured{}
		if err := objects[i].UnmarshalJSON(stored.Raw); err != nil {
			return nil, fmt.Errorf("the revision's referredObjects[%d] is not an object", i) // the error would quote it
		}
	}
	return objects, nil
}

// ReferredBy gives a ref-objects component the manifests that it refers to, as properties.objects.
// Any other component, and one that has them already, is returned unchanged.
func ReferredBy(snapshot *v1beta1.Snapshot, component v1beta1.Component) (v1beta1.Component, error) {
	if !RefersToObjects(component) || component.Properties == nil || hasManifests(component.Properties.Raw) {
		return component, nil
	}
	manifests, err := manifestsFor(snapshot, component)
	if err != nil {
		return component, fmt.Errorf("component %q: %w", component.Name, err)
	}
	raw, err := json.Marshal(map[string][]map[string]any{"objects": manifests})
	component.Properties = &runtime.RawExtension{Raw: raw}
	return component, err
}

func hasManifests(properties []byte) bool {
	var given struct {
		Objects []struct{ Metadata *metav1.ObjectMeta }
	}
	return json.Unmarshal(properties, &given) == nil && len(given.Objects) > 0 && given.Objects[0].Metadata != nil
}

func manifestsFor(snapshot *v1beta1.Snapshot, component v1beta1.Component) ([]map[string]any, error) {
	var sources Sources
	if err := json.Unmarshal(component.Properties.Raw, &sources); err != nil {
		return nil, fmt.Errorf("properties: %w", err)
	}
	held, err := referredIn(snapshot)
	if err != nil {
		return nil, err
	}
	var picked []*unstructured.Unstructured
	for i, selector := range sources.Objects {
		selector = selector.Completed(component.Name, snapshot.Application.Namespace)
		found := selector.pick(held)
		if len(found) == 0 && selector.Name != "" {
			return nil, fmt.Errorf("objects[%d]: the revision holds no %s %q", i, cmp.Or(selector.Resource, selector.Kind), selector.Name)
		}
		picked = append(picked, found...)
	}
	for _, url := range sources.URLs {
		for _, object := range held {
			if object.GetAnnotations()[AnnotationURL] == url {
				picked = append(picked, object)
			}
		}
	}
	manifests, positions := []map[string]any{}, map[string]int{}
	for _, object := range picked {
		prepareForDelivery(object)
		if at, again := positions[keyOf(object)]; again {
			manifests[at] = object.Object
		} else {
			positions[keyOf(object)], manifests = len(manifests), append(manifests, object.Object)
		}
	}
	return manifests, nil
}

// prepareForDelivery takes from a stored copy what only the revision needs. That has the whole URL, as its spec does, since
// vela-core finds the objects of a URL by it.
func prepareForDelivery(object *unstructured.Unstructured) {
	dropAnnotations(object, func(key string) bool { return key == annotationResource || key == annotationCluster })
	if address := object.GetAnnotations()[AnnotationURL]; address != "" {
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{AnnotationURL: PublicURL(address)}))
	}
	if object.GetLabels()[oam.LabelAppName] != "" {
		// It says where another Application has put the source, and would send the copy there too.
		unstructured.RemoveNestedField(object.Object, "metadata", "labels", oam.LabelCluster)
	}
}

// Completed fills in what the selector leaves to its component and Application.
func (s Selector) Completed(component, namespace string) Selector {
	s.Namespace = cmp.Or(s.Namespace, namespace)
	if s.Labels() == nil {
		s.Name = cmp.Or(s.Name, component)
	}
	return s
}

func (s Selector) pick(held []*unstructured.Unstructured) []*unstructured.Unstructured {
	byGroup := map[string][]*unstructured.Unstructured{}
	for _, object := range held {
		if group := object.GroupVersionKind().Group; s.matches(object) {
			byGroup[group] = append(byGroup[group], object)
		}
	}
	if len(byGroup) == 0 {
		return nil
	}
	// A group may be left out or cut short, as with kubectl. One that is spelled in full sorts first.
	return byGroup[slices.Min(slices.Collect(maps.Keys(byGroup)))]
}

func (s Selector) matches(object *unstructured.Unstructured) bool {
	ofKind := object.GetAPIVersion() == s.APIVersion && object.GetKind() == s.Kind
	if s.Resource != "" {
		ofKind = isOfResource(object, s.Resource) && strings.HasPrefix(object.GroupVersionKind().Group, s.Group)
	}
	annotations := object.GetAnnotations()
	return ofKind && annotations[AnnotationURL] == "" && cmp.Or(annotations[annotationCluster], s.cluster()) == s.cluster() &&
		(object.GetNamespace() == "" || object.GetNamespace() == s.Namespace) &&
		(s.Name == "" || object.GetName() == s.Name) &&
		labels.SelectorFromValidatedSet(s.Labels()).Matches(labels.Set(object.GetLabels()))
}

func referredContent(snapshot *v1beta1.Snapshot) map[string]*runtime.RawExtension {
	objects, _ := referredIn(snapshot) // a corrupt revision then differs from any good one
	content := map[string]*runtime.RawExtension{}
	for _, object := range objects {
		key := keyOf(object) + " " + object.GetAnnotations()[AnnotationURL]
		for content[key] != nil {
			key += "+" // the same name in another cluster; vela-core's revisions name none
		}
		content[key] = &runtime.RawExtension{Raw: unstamped(object)}
	}
	return content
}

// unstamped leaves out what delivery writes on an object. Otherwise one that is delivered over its own source
// would differ with every revision, and so ask for the next. It takes over its argument.
func unstamped(object *unstructured.Unstructured) json.RawMessage {
	stamped := func(key string) bool {
		return strings.Contains(key, "oam.dev/") || strings.HasPrefix(key, oam.MizzenDomain+"/") || slices.Contains(ownAnnotations, key)
	}
	object.SetLabels(without(object.GetLabels(), stamped))
	dropAnnotations(object, stamped)
	raw, _ := json.Marshal(object.Object) // it was decoded from JSON
	return raw
}
