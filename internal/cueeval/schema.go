package cueeval

import (
	"encoding/json"
	"errors"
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
	// Invalid says why no properties and no context could make the template render. It means nothing
	// for a workflow step, whose packages are others.
	Invalid string `json:"invalid,omitempty"`
	// OutputKinds are those of output and outputs that do not depend on properties.
	OutputKinds []OutputKind `json:"outputKinds,omitempty"`
}

// OutputKind is the type of an object that a template emits.
type OutputKind struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

func checkTemplate(*compiler, Template) SchemaAnswer { return SchemaAnswer{} }

func parameterSchema(Template) (json.RawMessage, error) { return nil, errors.ErrUnsupported }
