package realcharts_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/test/testenv"
)

// fields has each leaf of an object as JSON, by a path such as .spec.ports[0].name.
type fields map[string]string

// field names a leaf of one of a chart's objects, in whichever namespace.
type field struct{ kind, name, path string }

func fieldOf(object *unstructured.Unstructured, path string) field {
	if key, found := strings.CutPrefix(path, ".stringData."); found {
		path = ".data." + key
	}
	return field{object.GetKind(), object.GetName(), path}
}

var (
	// setByServer matches the paths of what two API servers fill in differently.
	setByServer = regexp.MustCompile(`^\.(status\b|metadata\.(uid|resourceVersion|generation|creationTimestamp|managedFields)\b)|controller-uid$`)
	// allocated matches the paths of a Service's cluster IPs and node ports.
	allocated = regexp.MustCompile(`^\.spec\.(clusterIP|clusterIPs\[\d+]|ports\[\d+]\.nodePort|healthCheckNodePort)$`)
	// generatedName matches the volume that admission gives a Pod.
	generatedName = regexp.MustCompile(`(kube-api-access)-\w+`)
)

func flatten(object map[string]any) fields {
	all := fields{}
	for key, value := range object {
		all.add("."+key, value)
	}
	return all
}

// add takes an empty map or list for a leaf, since it can mean something other than its absence.
func (f fields) add(path string, value any) {
	entries, _ := value.(map[string]any)
	for key, entry := range entries {
		f.add(path+"."+key, entry)
	}
	elements, _ := value.([]any)
	for i, element := range elements {
		f.add(fmt.Sprintf("%s[%d]", path, i), element)
	}
	if len(entries)+len(elements) == 0 {
		encoded, _ := json.Marshal(value) // it has been decoded from JSON
		f[path] = string(encoded)
	}
}

func nameOf(object *unstructured.Unstructured) string { return live.RefOf(object).String() }

// parseManifest returns the objects of a stream, with those of a list in its place.
func parseManifest(t *testing.T, manifest string) (objects []*unstructured.Unstructured) {
	for _, object := range testenv.Objects(t, manifest) {
		if !object.IsList() {
			objects = append(objects, object)
			continue
		}
		list, err := object.ToList()
		testenv.Must(t, err)
		for _, item := range list.Items {
			objects = append(objects, &item)
		}
	}
	return objects
}
