package hooks

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func shapesFromCRDs(ctx context.Context, api rest.Interface, kinds []kind) (map[string]shape, error) {
	shapes := map[string]shape{}
	for _, k := range kinds {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := getJSON(ctx, api, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+k.crdName(), &crd); err != nil {
			return nil, err
		}
		found, ok := shapeOf(crd.Spec)
		if !ok {
			return nil, fmt.Errorf("%s has no version %s; %s", k.crdName(), v1beta1.GroupVersion.Version, installCRDs)
		}
		shapes[k.name] = found
	}
	return shapes, nil
}

func shapeOf(crd apiextensionsv1.CustomResourceDefinitionSpec) (shape, bool) {
	for _, version := range crd.Versions {
		if version.Name != v1beta1.GroupVersion.Version {
			continue
		}
		found := shape{hasStatus: version.Subresources != nil && version.Subresources.Status != nil}
		if version.Schema != nil && !crd.PreserveUnknownFields {
			found.schema = version.Schema.OpenAPIV3Schema
		}
		return found, true
	}
	return shape{}, false
}

// openAPIDocument is the part of an OpenAPI v3 document that tells shapes.
type openAPIDocument struct {
	Paths      map[string]struct{} `json:"paths"`
	Components struct {
		Schemas map[string]*apiextensionsv1.JSONSchemaProps `json:"schemas"`
	} `json:"components"`
}

func shapesFromOpenAPI(ctx context.Context, api rest.Interface, kinds []kind) (map[string]shape, error) {
	var document openAPIDocument
	if err := getJSON(ctx, api, "/openapi/v3/apis/"+v1beta1.GroupVersion.String(), &document); err != nil {
		return nil, err
	}
	group := strings.Split(v1beta1.GroupVersion.Group, ".")
	slices.Reverse(group)
	prefix := strings.Join(group, ".") + "." + v1beta1.GroupVersion.Version + "."

	shapes := map[string]shape{}
	for _, k := range kinds {
		found := shape{schema: document.Components.Schemas[prefix+k.name]}
		if found.schema == nil {
			return nil, fmt.Errorf("%s is not published yet", k.name)
		}
		for path := range document.Paths {
			found.hasStatus = found.hasStatus || strings.HasSuffix(path, "/"+k.plural+"/{name}/status")
		}
		shapes[k.name] = found
	}
	return shapes, nil
}

func getJSON(ctx context.Context, api rest.Interface, path string, into any) error {
	result := api.Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx)
	err := result.Error()
	if err == nil {
		body, _ := result.Raw()
		err = json.Unmarshal(body, into)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}
