package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// ForForms returns a schema as it is published for VelaUX, which crashes on a property, an element or a map's value without a type.
// Its older releases refuse a list of types, so a value that may have several is given the one that a form can always take: text.
func ForForms(openAPI json.RawMessage) (json.RawMessage, error) {
	var s map[string]any
	decoder := json.NewDecoder(bytes.NewReader(openAPI))
	decoder.UseNumber()
	if err := decoder.Decode(&s); err != nil {
		return nil, fmt.Errorf("reading the schema: %w", err)
	}
	typeChildren(s)
	return json.Marshal(s)
}

func typeChildren(s map[string]any) {
	// An object takes any other field unless its schema says otherwise, so nothing is lost.
	if values, ok := s["additionalProperties"].(map[string]any); ok && len(values) == 0 {
		delete(s, "additionalProperties")
	}
	properties, _ := s["properties"].(map[string]any)
	for _, child := range append(slices.Collect(maps.Values(properties)), s["items"], s["additionalProperties"]) {
		if child, ok := child.(map[string]any); ok {
			if child["type"] == nil {
				child["type"] = "string"
			}
			typeChildren(child)
		}
	}
}
