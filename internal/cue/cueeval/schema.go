package cueeval

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"mizzen.dev/mizzen/internal/cue/cuepkg"
	"mizzen.dev/mizzen/internal/cue/schema"
)

// SchemaRequest asks about a template by itself. Its data is ignored.
type SchemaRequest struct {
	Template Template `json:"template"`
}

// SchemaAnswer has either OpenAPI or a Problem, whether or not the template is Invalid.
type SchemaAnswer struct {
	// OpenAPI is the schema of "parameter". Package schema reads it.
	OpenAPI json.RawMessage `json:"openAPI,omitempty"`
	// Problem says why there is no schema.
	Problem string `json:"problem,omitempty"`
	// Invalid says why the template does not compile, or where it conflicts with itself. Missing data is no fault.
	Invalid string `json:"invalid,omitempty"`
	// OutputKinds are those of output and outputs that do not depend on properties.
	OutputKinds []OutputKind `json:"outputKinds,omitempty"`
}

// OutputKind is the type of an object that a template emits.
type OutputKind struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

func checkTemplate(c *compiler, t Template) (answer SchemaAnswer) {
	p := c.compile(t.Source, t.Dialect)
	err := p.err
	if err == nil {
		if conflict := p.value.Validate(); conflict != nil {
			err = errors.New(describeError(conflict))
		}
	}
	if err != nil {
		return SchemaAnswer{Invalid: oneLine(err.Error())}
	}
	return SchemaAnswer{OutputKinds: outputKinds(p.value)}
}

func outputKinds(template cue.Value) (kinds []OutputKind) {
	objects := []cue.Value{lookup(template, "output")}
	if outputs, err := lookup(template, "outputs").Fields(); err == nil {
		for outputs.Next() {
			objects = append(objects, outputs.Value())
		}
	}
	for _, object := range objects {
		kind := OutputKind{APIVersion: fixedString(object, "apiVersion"), Kind: fixedString(object, "kind")}
		if kind.APIVersion != "" && kind.Kind != "" && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// fixedString returns "" for a field that properties can change, even if it has a default.
func fixedString(object cue.Value, name string) string {
	field := lookup(object, name)
	if _, hasDefault := field.Default(); hasDefault {
		return ""
	}
	s, _ := field.String()
	return s
}

func parameterSchema(t Template) (openAPI json.RawMessage, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			openAPI, err = nil, fmt.Errorf("CUE crashed on this template's parameter: %v", panicked)
		}
	}()
	file, err := parse(t.Source)
	if err != nil {
		return nil, err
	}
	schema.Isolate(file, func(path string) bool { return !strings.HasPrefix(path, cuepkg.Prefix) })
	isolated, err := t.build(file)
	if err != nil {
		return nil, err
	}
	openAPI, err = schema.Generate(isolated)
	if err != nil {
		return nil, errors.New(describeError(err))
	}
	return openAPI, nil
}
