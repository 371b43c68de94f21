package schema

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/encoding/openapi"
)

// The two fields that carry data into a template.
const (
	parameterField = "parameter"
	contextField   = "context"
)

// Generate returns the OpenAPI 3 schema of a template's parameter. The template has been through Isolate.
func Generate(template cue.Value) (json.RawMessage, error) {
	if err := template.Validate(); err != nil {
		return nil, err
	}
	parameter := template.LookupPath(cue.MakePath(cue.Str(parameterField)))
	if !parameter.Exists() {
		parameter = cuecontext.New().CompileString("{}")
	}
	var o outliner
	s := o.schema(parameter, 0)
	if o.translatable() {
		if exact, ok := translate(parameter); ok {
			s = exact
		}
	}
	annotate(s)
	return json.Marshal(s)
}

// translate uses CUE's generator, as vela-core does. That refuses much valid CUE, and panics on some.
func translate(parameter cue.Value) (s map[string]any, ok bool) {
	defer func() { ok = recover() == nil && ok }()
	ctx := cuecontext.New()
	root := ctx.CompileString("{}").FillPath(cue.MakePath(cue.Def(parameterField)), parameter)
	document, err := openapi.Generate(root, &openapi.Config{ExpandReferences: true})
	if err != nil {
		return nil, false
	}
	data, err := ctx.BuildFile(document).LookupPath(cue.ParsePath("components.schemas." + parameterField)).MarshalJSON()
	if err != nil {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&s)
	return s, err == nil
}

// annotate titles every property, and turns the comments that CUE made descriptions into usage texts.
func annotate(node any) {
	s, ok := node.(map[string]any)
	if !ok {
		return
	}
	conform(s)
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

// conform removes what CUE writes and readers of OpenAPI 3.0 refuse or drop: a schema for each
// position of a list, and a default of null.
func conform(s map[string]any) {
	if positions, ok := s["items"].([]any); ok {
		if rest, ok := s["additionalItems"].(map[string]any); ok {
			positions = append(positions, rest)
		}
		delete(s, "additionalItems")
		s["items"] = map[string]any{"anyOf": positions}
		positions = slices.CompactFunc(slices.Clone(positions), reflect.DeepEqual)
		if len(positions) == 1 {
			s["items"] = positions[0]
		}
	}
	if s["default"] == nil {
		delete(s, "default")
	}
}

// readComment takes the text after the first +usage=, or else all of it, up to +short.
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
	if parts := strings.Split(usage, "+usage="); len(parts) > 1 {
		usage = parts[1]
	}
	usage, _, _ = strings.Cut(usage, "+short")
	return strings.TrimSpace(usage), immutable
}
