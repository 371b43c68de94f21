package schema

import (
	"bytes"
	"encoding/json"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/encoding/openapi"
)

// The two fields that carry data into a template.
const (
	parameterField = "parameter"
	contextField   = "context"
)

// Generate returns the OpenAPI 3 schema of a template's parameter. The template has been through Isolate.
func Generate(template cue.Value) (json.RawMessage, error) {
	ctx := template.Context()
	parameter := template.LookupPath(cue.MakePath(cue.Str(parameterField)))
	if !parameter.Exists() {
		if err := template.Err(); err != nil {
			return nil, err
		}
		parameter = ctx.CompileString("{}")
	}
	root := ctx.CompileString("{}").FillPath(cue.MakePath(cue.Def(parameterField)), parameter)
	document, err := openapi.Generate(root, &openapi.Config{ExpandReferences: true})
	if err != nil {
		return nil, err
	}
	data, err := ctx.BuildFile(document).LookupPath(cue.ParsePath("components.schemas." + parameterField)).MarshalJSON()
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var s map[string]any
	if err := decoder.Decode(&s); err != nil {
		return nil, err
	}
	annotate(s)
	return json.Marshal(s)
}

// annotate titles every property, and turns the comments that CUE made descriptions into usage texts.
func annotate(node any) {
	s, ok := node.(map[string]any)
	if !ok {
		return
	}
	if comment, ok := s["description"].(string); ok {
		delete(s, "description")
		usage, immutable := readComment(comment)
		if usage != "" {
			s["description"] = usage
		}
		if immutable {
			s["x-immutable"] = true
		}
	}
	properties, _ := s["properties"].(map[string]any)
	for name, property := range properties {
		if property, ok := property.(map[string]any); ok {
			property["title"] = name
			annotate(property)
		}
	}
	for _, keyword := range []string{"items", "additionalProperties", "oneOf", "anyOf", "allOf"} {
		annotate(s[keyword])
		schemas, _ := s[keyword].([]any)
		for _, inner := range schemas {
			annotate(inner)
		}
	}
}

// readComment takes the text after +usage=, or else all of it, up to +short.
func readComment(comment string) (usage string, immutable bool) {
	var lines []string
	for line := range strings.Lines(comment) {
		if strings.TrimSpace(line) == "+immutable" {
			immutable = true
		} else {
			lines = append(lines, line)
		}
	}
	usage = strings.Join(lines, "")
	if _, after, ok := strings.Cut(usage, "+usage="); ok {
		usage = after
	}
	usage, _, _ = strings.Cut(usage, "+short")
	return strings.TrimSpace(usage), immutable
}
