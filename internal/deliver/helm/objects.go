package helm

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
)

const (
	kindCRD        = "CustomResourceDefinition"
	labelManagedBy = "app.kubernetes.io/managed-by"
	// annotationNamespace holds an object's namespace, if that is not the Helm release's, until Reclaim.
	annotationNamespace = oam.MizzenDomain + "/helm-namespace"
	// annotationRevision on a pod template replaces the pods at each upgrade.
	annotationRevision = oam.MizzenDomain + "/helm-revision"
)

// parse reads the objects of a manifest. Its errors quote nothing of it.
func parse(manifest string) (objects []*unstructured.Unstructured, err error) {
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		var content map[string]any
		var encoded []byte
		if err == nil {
			encoded, err = yaml.YAMLToJSON(document)
		}
		if err != nil || kjson.Unmarshal(encoded, &content) != nil {
			return nil, fmt.Errorf("%s is not a YAML mapping", sourceOf(document))
		}
		items, isList := content["items"].([]any)
		if kind, _ := content["kind"].(string); !isList || !strings.HasSuffix(kind, "List") {
			items = []any{content}
		}
		for _, item := range items {
			dropNulls(item)
			object := &unstructured.Unstructured{}
			object.Object, _ = item.(map[string]any)
			if len(object.Object) == 0 {
				continue
			}
			if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName()+object.GetGenerateName() == "" {
				return nil, fmt.Errorf("%s lacks an apiVersion, a kind or a name", sourceOf(document))
			}
			objects = append(objects, object)
		}
	}
}

func sourceOf(document []byte) string {
	_, rest, found := strings.Cut(string(document), "# Source: ")
	if file, _, _ := strings.Cut(rest, "\n"); found {
		return "a document of " + file
	}
	return "a document"
}

// dropNulls removes the keys under which a template wrote nothing.
func dropNulls(node any) {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			dropNulls(child)
			if child == nil {
				delete(node, key)
			}
		}
	case []any:
		for _, child := range node {
			dropNulls(child)
		}
	}
}

// objectsOf parses a manifest, and marks its objects as the Helm release's.
func objectsOf(manifest string, release types.NamespacedName) ([]*unstructured.Unstructured, error) {
	objects, err := parse(manifest)
	for _, object := range objects {
		mark(object, release)
	}
	return objects, err
}

// mark gives an object what Helm takes as proof of ownership. A kind without namespaces loses its own when it is applied.
func mark(object *unstructured.Unstructured, release types.NamespacedName) {
	object.SetNamespace(cmp.Or(object.GetNamespace(), release.Namespace))
	set(object, "Helm", "metadata", "labels", labelManagedBy)
	set(object, release.Name, "metadata", "annotations", live.AnnotationReleaseName)
	set(object, release.Namespace, "metadata", "annotations", live.AnnotationReleaseNamespace)
}

// set leaves a parent of the wrong type as it is, for the server to refuse.
func set(object *unstructured.Unstructured, value string, path ...string) {
	_ = unstructured.SetNestedField(object.Object, value, path...)
}

// Reclaim reports whether a rendered object is one of a Helm release's. If so, it undoes what the Application's placement and
// labels have done to it: the release is where its record says.
func Reclaim(object *unstructured.Unstructured, release types.NamespacedName) bool {
	annotations := object.GetAnnotations()
	if live.ReleaseOf(annotations) != release {
		return false
	}
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", annotationNamespace)
	object.SetNamespace(annotations[annotationNamespace])
	mark(object, release)
	return true
}

// forTemplates prepares a record's objects to pass through a component's templates and traits.
func forTemplates(record *Record, recreatePods bool) ([]*unstructured.Unstructured, error) {
	objects, err := record.Objects()
	for _, object := range objects {
		if object.GetNamespace() != record.Namespace {
			set(object, object.GetNamespace(), "metadata", "annotations", annotationNamespace)
		}
		if recreatePods && object.GroupVersionKind().Group == "apps" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, object.GetKind()) {
			set(object, strconv.Itoa(record.Version), "spec", "template", "metadata", "annotations", annotationRevision)
		}
	}
	return objects, err
}

// definedVersions returns what CRDs add to .Capabilities.APIVersions.
func definedVersions(crds string) (defined []string, err error) {
	objects, err := parse(crds)
	for _, crd := range objects {
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		field, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
		versions, _ := field.([]any)
		for _, element := range versions {
			if version, _ := element.(map[string]any); version["served"] == true {
				groupVersion := fmt.Sprintf("%s/%v", group, version["name"])
				defined = append(defined, groupVersion, groupVersion+"/"+kind)
			}
		}
	}
	return defined, err
}
