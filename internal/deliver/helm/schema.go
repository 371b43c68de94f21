package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

const schemaURL = "file:///values.schema.json"

// checkSchemas checks values against the values.schema.json of a chart and of its dependencies.
// Helm's own check would follow a $ref to any URL or to a file of this container.
func checkSchemas(c *chart.Chart, values map[string]any, sensitive bool) error {
	if err := checkSchema(c.Schema, values, sensitive); err != nil {
		return fmt.Errorf("the values.schema.json of %s: %w", c.Name(), err)
	}
	for _, sub := range c.Dependencies() {
		if own, given := values[sub.Name()].(map[string]any); given {
			if err := checkSchemas(sub, own, sensitive); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkSchema(source []byte, values map[string]any, sensitive bool) error {
	if len(source) == 0 {
		return nil
	}
	var document any
	decoder := json.NewDecoder(bytes.NewReader(source))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return err
	}
	dropOutsideRefs(document)
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(schemaURL)
	if err != nil {
		return err
	}
	err = schema.Validate(values)
	refusal, refused := errors.AsType[*jsonschema.ValidationError](err)
	switch {
	case !refused:
		return err
	case sensitive:
		return errors.New("it refuses " + strings.Join(slices.Compact(placesOf(refusal)), ", ") + withheld)
	default:
		_, causes, _ := strings.Cut(refusal.Error(), "\n")
		return errors.New(causes)
	}
}

// dropOutsideRefs leaves unchecked what only another document describes.
func dropOutsideRefs(node any) {
	switch node := node.(type) {
	case map[string]any:
		if ref, isRef := node["$ref"].(string); isRef && !strings.HasPrefix(ref, "#") {
			delete(node, "$ref")
		}
		for _, child := range node {
			dropOutsideRefs(child)
		}
	case []any:
		for _, child := range node {
			dropOutsideRefs(child)
		}
	}
}

func placesOf(refusal *jsonschema.ValidationError) (places []string) {
	for _, cause := range refusal.Causes {
		places = append(places, placesOf(cause)...)
	}
	if len(places) == 0 {
		return []string{"/" + strings.Join(refusal.InstanceLocation, "/")}
	}
	return places
}
