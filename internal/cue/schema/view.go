// Package schema describes the parameters of a definition.
//
// Generate makes the OpenAPI schema that is published, and Parse reads one back. Declared checks
// properties against the syntax of a template, which knows what a schema cannot say.
package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Schema is the part of an OpenAPI schema that Mizzen reads.
type Schema struct {
	Type                 string             `json:"type"`
	Description          string             `json:"description"`
	Default              json.RawMessage    `json:"default"`
	Enum                 []json.RawMessage  `json:"enum"`
	Nullable             bool               `json:"nullable"`
	Required             []string           `json:"required"`
	Properties           map[string]*Schema `json:"properties"`
	AdditionalProperties *Schema            `json:"additionalProperties"`
	Items                *Schema            `json:"items"`
	OneOf                []*Schema          `json:"oneOf"`
	Immutable            bool               `json:"x-immutable"`
}

// Parse reads a schema that Generate made.
func Parse(openAPI []byte) (*Schema, error) {
	var s Schema
	if err := json.Unmarshal(openAPI, &s); err != nil {
		return nil, fmt.Errorf("reading the schema: %w", err)
	}
	return &s, nil
}

// Parameter is one property, at any depth.
type Parameter struct {
	// Path is such as ports[].port. The values of a map are under *, as in volumes.*.size.
	Path string `json:"path"`
	// Type is such as string, []integer, map[string]string, object or any.
	Type string `json:"type"`
	// Default is JSON, or empty.
	Default json.RawMessage `json:"default,omitempty"`
	// Enum holds the allowed values as JSON, if there is such a list.
	Enum []json.RawMessage `json:"enum,omitempty"`
	// Required is true if the property must be given wherever its parent is.
	Required  bool   `json:"required,omitempty"`
	Immutable bool   `json:"immutable,omitempty"`
	Usage     string `json:"usage,omitempty"`
}

// Parameters lists the properties by name, each followed by those inside it.
func (s *Schema) Parameters() []Parameter {
	return s.appendParameters(nil, "")
}

func (s *Schema) appendParameters(list []Parameter, path string) []Parameter {
	if s == nil {
		return list
	}
	properties := s.properties()
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		p := properties[name]
		list = append(list, Parameter{
			Path: join(path, name), Type: p.TypeName(), Default: p.Default, Enum: p.Enum,
			Required: s.requires(name), Immutable: p.Immutable, Usage: p.Description,
		})
		list = p.appendParameters(list, join(path, name))
	}
	list = s.Items.appendParameters(list, path+"[]")
	return s.AdditionalProperties.appendParameters(list, join(path, "*"))
}

// properties includes those of the alternatives.
func (s *Schema) properties() map[string]*Schema {
	all := map[string]*Schema{}
	for _, alternative := range s.OneOf {
		if alternative != nil {
			maps.Copy(all, alternative.properties())
		}
	}
	maps.Copy(all, s.Properties)
	maps.DeleteFunc(all, func(_ string, p *Schema) bool { return p == nil })
	return all
}

// requires differs from OpenAPI's "required", which also lists what CUE fills in by itself.
func (s *Schema) requires(name string) bool {
	p := s.Properties[name]
	switch {
	case p == nil || !slices.Contains(s.Required, name) || p.hasImplicitValue():
		return false
	case p.Type == "object" && len(p.OneOf) == 0:
		return slices.ContainsFunc(p.Required, p.requires)
	}
	return true
}

// hasImplicitValue reports whether CUE gives the property a value when the user gives none.
func (s *Schema) hasImplicitValue() bool {
	return s.Default != nil || s.Nullable || len(s.Enum) == 1 || s.Type == "array"
}

// TypeName is the type as Parameter.Type spells it.
func (s *Schema) TypeName() string {
	switch {
	case s == nil:
		return "any"
	case s.Type == "array":
		return "[]" + s.Items.TypeName()
	case s.Type == "object" && len(s.Properties) == 0 && s.AdditionalProperties.TypeName() != "any":
		return "map[string]" + s.AdditionalProperties.TypeName()
	}
	return cmp.Or(s.Type, "any")
}

// ImmutableChanges lists the immutable properties that are set in before, and changed or gone in after.
// Both are JSON, or empty. The elements of lists are compared by position.
func (s *Schema) ImmutableChanges(before, after []byte) ([]string, error) {
	var values [2]any
	for i, data := range [][]byte{before, after} {
		if len(bytes.TrimSpace(data)) == 0 {
			continue
		}
		if err := utiljson.Unmarshal(data, &values[i]); err != nil {
			return nil, fmt.Errorf("reading properties: %w", err)
		}
	}
	return s.changes("", values[0], values[1]), nil
}

func (s *Schema) changes(path string, before, after any) (paths []string) {
	if s == nil || before == nil || reflect.DeepEqual(before, after) {
		return nil
	}
	if s.Immutable && path != "" {
		return []string{path}
	}
	switch before := before.(type) {
	case map[string]any:
		fields, _ := after.(map[string]any)
		properties := s.properties()
		for _, name := range slices.Sorted(maps.Keys(before)) {
			p := cmp.Or(properties[name], s.AdditionalProperties)
			paths = append(paths, p.changes(join(path, name), before[name], fields[name])...)
		}
	case []any:
		given, _ := after.([]any)
		items := make([]any, len(before))
		copy(items, given)
		for i := range before {
			paths = append(paths, s.Items.changes(index(path, i), before[i], items[i])...)
		}
	}
	return paths
}

func join(path, name string) string {
	return strings.TrimPrefix(path+"."+name, ".")
}

func index(path string, i int) string {
	return path + "[" + strconv.Itoa(i) + "]"
}
