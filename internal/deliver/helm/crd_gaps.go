package helm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/kube/live"
)

// crdGaps lists what a file of crds/ has and the cluster's CRD does not. Versions and fields that only the cluster has are no gap,
// since a newer CRD serves an older chart. Nor are descriptions, or the conversion, which operators fill in as they run.
func crdGaps(file *unstructured.Unstructured, found *live.Object) (gaps []string) {
	var want, got apiextensionsv1.CustomResourceDefinition
	encoded, err := json.Marshal(file.Object)
	if err != nil || json.Unmarshal(encoded, &want) != nil || json.Unmarshal(found.JSON, &got) != nil {
		return nil // a file that is no valid CRD has nothing to offer
	}
	names := got.Spec.Names
	hasNames := want.Spec.Names.Kind == names.Kind && containsAll(names.ShortNames, want.Spec.Names.ShortNames) && containsAll(names.Categories, want.Spec.Names.Categories)
	if !hasNames || want.Spec.Scope != got.Spec.Scope {
		gaps = append(gaps, "the chart's names or scope")
	}
	for _, version := range want.Spec.Versions {
		i := slices.IndexFunc(got.Spec.Versions, func(has apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return has.Name == version.Name && has.Served
		})
		switch {
		case !version.Served:
		case i < 0:
			gaps = append(gaps, "the version "+version.Name)
		default:
			for _, gap := range versionGaps(version, got.Spec.Versions[i]) {
				gaps = append(gaps, gap+" in "+version.Name)
			}
		}
	}
	return gaps
}

func versionGaps(want, got apiextensionsv1.CustomResourceDefinitionVersion) (gaps []string) {
	if want.Schema != nil && got.Schema != nil {
		gaps = schemaGaps("", want.Schema.OpenAPIV3Schema, got.Schema.OpenAPIV3Schema)
	}
	var none apiextensionsv1.CustomResourceSubresources
	wanted, has := cmp.Or(want.Subresources, &none), cmp.Or(got.Subresources, &none)
	if wanted.Status != nil && has.Status == nil {
		gaps = append(gaps, "the status subresource")
	}
	if wanted.Scale != nil && !equality.Semantic.DeepEqual(wanted.Scale, has.Scale) {
		gaps = append(gaps, "the scale subresource")
	}
	if !containsAll(got.AdditionalPrinterColumns, want.AdditionalPrinterColumns) || !containsAll(got.SelectableFields, want.SelectableFields) {
		gaps = append(gaps, "the chart's printer columns or selectable fields")
	}
	return gaps
}

func schemaGaps(path string, want, got *apiextensionsv1.JSONSchemaProps) (gaps []string) {
	name := cmp.Or(strings.TrimPrefix(path, "."), "the object")
	switch {
	case want == nil:
		return nil
	case got == nil:
		return []string{"the field " + name}
	case !allowsAll(got.Enum, want.Enum) || digestOf(rulesOf(*want)) != digestOf(rulesOf(*got)):
		gaps = []string{fmt.Sprintf("the chart's validation or default of %s", name)}
	}
	for _, field := range slices.Sorted(maps.Keys(want.Properties)) {
		var has *apiextensionsv1.JSONSchemaProps
		if schema, found := got.Properties[field]; found {
			has = &schema
		}
		gaps = append(gaps, schemaGaps(path+"."+field, new(want.Properties[field]), has)...)
	}
	return append(gaps, schemaGaps(path+"[*]", elementsOf(want), elementsOf(got))...)
}

// elementsOf returns the schema of a list's items or of a map's values, or nil.
func elementsOf(schema *apiextensionsv1.JSONSchemaProps) *apiextensionsv1.JSONSchemaProps {
	switch {
	case schema.Items != nil:
		return schema.Items.Schema
	case schema.AdditionalProperties != nil:
		return schema.AdditionalProperties.Schema
	default:
		return nil
	}
}

// rulesOf leaves what a schema says of its own value, apart from the enum.
func rulesOf(schema apiextensionsv1.JSONSchemaProps) apiextensionsv1.JSONSchemaProps {
	schema.Properties, schema.Items, schema.AdditionalProperties, schema.Enum = nil, nil, nil, nil
	schema.Description, schema.Title, schema.Example, schema.ExternalDocs = "", "", nil, nil
	return schema
}

// allowsAll reports whether an enum allows each value of another. An empty one allows any value.
func allowsAll(enum, other []apiextensionsv1.JSON) bool {
	digests := func(values []apiextensionsv1.JSON) (all []digest) {
		for _, value := range values {
			all = append(all, digestOf(value))
		}
		return all
	}
	return len(enum) == 0 || len(other) > 0 && containsAll(digests(enum), digests(other))
}

func containsAll[T comparable](list, wanted []T) bool {
	return !slices.ContainsFunc(wanted, func(item T) bool { return !slices.Contains(list, item) })
}
