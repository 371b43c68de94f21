package hooks

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func TestKeeps(t *testing.T) {
	var schema apiextensionsv1.JSONSchemaProps
	if err := yaml.UnmarshalStrict([]byte(`
properties:
  list: {items: {properties: {name: {}}}}
  map: {additionalProperties: {properties: {name: {}}}}
  closed: {type: object}
  open:
    x-kubernetes-preserve-unknown-fields: true
    properties: {closed: {type: object}}
`), &schema); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		"list.name": true, "list.size": false, "map.name": true, "map.size": false, "absent": false,
		"closed": true, "closed.*": false, "open.*": true, "open.any.depth": true,
		"open.closed.name": false, // Pruning starts again below a declared field.
	} {
		if got := keeps(&schema, strings.Split(path, ".")); got != want {
			t.Errorf("%s: kept is %t, want %t", path, got, want)
		}
	}
}

// Swapping the image leaves KubeVela's CRDs in place.
func TestKubeVelasCRDsPass(t *testing.T) {
	for _, k := range []kind{applications, revisions, trackers} {
		text, err := os.ReadFile(filepath.Join("..", "..", "shared", "reference", "crds", k.crdName()+".json"))
		if errors.Is(err, fs.ErrNotExist) {
			t.Skip("there is no ../shared/reference/crds beside the checkout")
		}
		var spec apiextensionsv1.CustomResourceDefinitionSpec
		if err := errors.Join(err, json.Unmarshal(text, &spec)); err != nil {
			t.Fatal(err)
		}
		found, served := shapeOf(spec)
		if !served || found.schema == nil {
			t.Fatalf("%s has no schema", k.crdName())
		}
		if faults := found.faults(k, k.name != applications.name); len(faults) > 0 {
			t.Error(faults)
		}
	}
}
