package definition

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// variable is a Terraform input variable, with the field names of Terraform's JSON syntax.
type variable struct {
	// Type is a constraint such as list(string). Only its first word matters.
	Type        string `json:"type"`
	Description string `json:"description"`
	// Default is nil if the variable is required.
	Default json.RawMessage `json:"default"`
}

// property is the part of OpenAPI that describes variables.
type property struct {
	Title       string              `json:"title,omitempty"`
	Description string              `json:"description,omitempty"`
	Type        string              `json:"type,omitempty"`
	Default     json.RawMessage     `json:"default,omitempty"`
	Items       *property           `json:"items,omitempty"`
	Properties  map[string]property `json:"properties,omitempty"`
	Required    []string            `json:"required,omitempty"`
}

var openAPITypes = map[string]string{
	"string": "string", "number": "number", "bool": "boolean",
	"list": "array", "set": "array", "tuple": "array", "map": "object", "object": "object",
}

// terraformSchema describes a module's variables as parameters.
func terraformSchema(module *v1beta1.TerraformSchematic) (property, error) {
	read := variablesOfHCL
	switch module.Type {
	case "remote":
		return property{}, errors.New("a remote Terraform module is never fetched, so its variables are unknown; Applications can use the definition all the same")
	case "json":
		read = variablesOfJSON
	}
	variables, err := read(module.Configuration)
	if err != nil {
		return property{}, fmt.Errorf("spec.schematic.terraform.configuration: %w", err)
	}
	schema := property{Type: "object", Properties: map[string]property{}}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		schema.Properties[name] = variables[name].asProperty(name)
		if variables[name].Default == nil {
			schema.Required = append(schema.Required, name)
		}
	}
	return schema, nil
}

func (v variable) asProperty(name string) property {
	word, _, _ := strings.Cut(v.Type, "(")
	p := property{Title: name, Description: v.Description, Type: openAPITypes[strings.TrimSpace(word)]}
	if string(v.Default) != "null" {
		p.Default = v.Default
	}
	if v.Type == "" && len(p.Default) > 0 {
		p.Type = typeOfJSON(p.Default)
	}
	if p.Type == "array" {
		p.Items = &property{} // OpenAPI requires it
	}
	return p
}

func typeOfJSON(value json.RawMessage) string {
	switch value[0] {
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case '[':
		return "array"
	case '{':
		return "object"
	default:
		return "number"
	}
}

func variablesOfJSON(text string) (map[string]variable, error) {
	var module struct {
		Variable oneOrMany[map[string]oneOrMany[variable]] `json:"variable"`
	}
	if err := json.Unmarshal([]byte(text), &module); err != nil {
		return nil, err
	}
	variables := map[string]variable{}
	for _, group := range module.Variable {
		for name, blocks := range group {
			for _, block := range blocks {
				variables[name] = block
			}
		}
	}
	return variables, nil
}

// oneOrMany is a level of a block in Terraform's JSON, which may be an object or an array of them.
type oneOrMany[T any] []T

func (o *oneOrMany[T]) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, (*[]T)(o))
	}
	*o = make([]T, 1)
	return json.Unmarshal(text, &(*o)[0])
}
