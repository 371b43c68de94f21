package api_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api"
	"mizzen.dev/mizzen/test/testenv"
)

const kubeVelaKinds, ownKinds = 12, 8

type (
	crd     = apiextensionsv1.CustomResourceDefinition
	version = apiextensionsv1.CustomResourceDefinitionVersion
	props   = apiextensionsv1.JSONSchemaProps
)

// readAll parses one file for each kind.
func readAll[T any](t *testing.T, dir string, kindCount int) []T {
	t.Helper()
	files, err := os.ReadDir(dir)
	testenv.Must(t, err)
	if len(files) != kindCount {
		t.Fatalf("%s has %d files, want %d", dir, len(files), kindCount)
	}
	values := make([]T, len(files))
	for i, file := range files {
		text, err := os.ReadFile(filepath.Join(dir, file.Name()))
		testenv.Must(t, err)
		testenv.Must(t, yaml.UnmarshalStrict(text, &values[i]))
	}
	return values
}

func generatedCRDs(t *testing.T) []crd {
	t.Helper()
	return readAll[crd](t, filepath.Join(testenv.Root(), "charts", "mizzen", "crds"), kubeVelaKinds+ownKinds)
}

func TestEveryCRDHasAGoType(t *testing.T) {
	scheme := runtime.NewScheme()
	testenv.Must(t, api.AddToScheme(scheme))
	for _, crd := range generatedCRDs(t) {
		for _, version := range crd.Spec.Versions {
			for _, kind := range []string{crd.Spec.Names.Kind, crd.Spec.Names.ListKind} {
				if gvk := (schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: kind}); !scheme.Recognizes(gvk) {
					t.Errorf("%s is not in the scheme", gvk)
				}
			}
		}
	}
}

// Client-side kubectl apply keeps a copy of the object in an annotation.
func TestCRDsFitClientSideApply(t *testing.T) {
	for _, crd := range generatedCRDs(t) {
		text, err := json.Marshal(crd)
		testenv.Must(t, err)
		crd.Annotations["kubectl.kubernetes.io/last-applied-configuration"] = string(text)
		if err := validation.ValidateAnnotationsSize(crd.Annotations); err != nil {
			t.Errorf("%s: %v", crd.Name, err)
		}
	}
}

func TestCRDsKeepEveryFieldOfTheReference(t *testing.T) {
	ours := map[string]apiextensionsv1.CustomResourceDefinitionSpec{}
	for _, crd := range generatedCRDs(t) {
		ours[crd.Name] = crd.Spec
	}
	for _, want := range readAll[apiextensionsv1.CustomResourceDefinitionSpec](t, testenv.Shared(t, "reference", "crds"), kubeVelaKinds) {
		t.Run(want.Names.Kind, func(t *testing.T) {
			got := ours[want.Names.Plural+"."+want.Group]
			byName := cmpopts.SortSlices(func(a, b version) bool { return a.Name < b.Name })
			if diff := cmp.Diff(want, got, byName, cmpopts.IgnoreFields(version{}, "Schema")); diff != "" {
				t.Fatalf("names, versions, columns or subresources (-reference +ours):\n%s", diff)
			}
			for _, v := range want.Versions {
				i := slices.IndexFunc(got.Versions, func(other version) bool { return other.Name == v.Name })
				for _, loss := range losses(v.Name, v.Schema.OpenAPIV3Schema, got.Versions[i].Schema.OpenAPIV3Schema) {
					t.Error(loss)
				}
			}
		})
	}
}

// losses lists where got would refuse, prune or default an object differently from want. It may have more fields.
func losses(path string, want, got *props) []string {
	if want == nil {
		return nil
	}
	if got == nil {
		return []string{path + " is missing"}
	}
	var found []string
	nested := cmpopts.IgnoreFields(props{}, "Description", "Required", "Properties", "Items", "AdditionalProperties")
	if len(want.Enum) > 0 && len(got.Enum) > len(want.Enum) {
		got = new(*got)
		got.Enum = got.Enum[:len(want.Enum)] // later values are added at the end
	}
	if diff := cmp.Diff(*want, *got, nested); diff != "" {
		found = append(found, fmt.Sprintf("%s (-reference +ours):\n%s", path, diff))
	}
	for _, name := range got.Required {
		if !slices.Contains(want.Required, name) {
			found = append(found, fmt.Sprintf("%s.%s is required, but optional in the reference", path, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(want.Properties)) {
		found = append(found, losses(path+"."+name, field(want, name), field(got, name))...)
	}
	return slices.Concat(found, losses(path+"[]", item(want), item(got)), losses(path+".*", value(want), value(got)))
}

func field(object *props, name string) *props {
	if field, ok := object.Properties[name]; ok {
		return &field
	}
	return nil
}

func item(list *props) *props {
	if list.Items == nil {
		return nil
	}
	return list.Items.Schema
}

func value(dictionary *props) *props {
	if dictionary.AdditionalProperties == nil {
		return nil
	}
	return dictionary.AdditionalProperties.Schema
}
