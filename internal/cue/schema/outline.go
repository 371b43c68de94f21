package schema

import (
	"encoding/json"
	"maps"
	"strings"

	"cuelang.org/go/cue"
)

const (
	// maxOutlined bounds an outline, and maxOutlineDepth that of a recursive definition.
	maxOutlined     = 20_000
	maxOutlineDepth = 16
	// CUE's generator needs a few seconds for this much effort, or this many levels.
	maxEffort = 150_000
	maxLevels = 12
)

// outliner describes a parameter that CUE's own generator cannot. It keeps names, types, defaults, choices
// and comments, and leaves out other constraints.
type outliner struct {
	count, deepest int
	// effort estimates the work of CUE's generator, which doubles with each level.
	effort int
	// endless is true for a recursive definition, on which that generator overflows the stack.
	endless bool
}

func (o *outliner) translatable() bool {
	return !o.endless && o.effort <= maxEffort && o.deepest <= maxLevels
}

var typeNames = map[cue.Kind]string{
	cue.StringKind: "string", cue.BytesKind: "string", cue.BoolKind: "boolean", cue.IntKind: "integer",
	cue.FloatKind: "number", cue.NumberKind: "number", cue.ListKind: "array", cue.StructKind: "object",
}

func (o *outliner) schema(v cue.Value, depth int) map[string]any {
	s := map[string]any{}
	o.count++
	if o.count > maxOutlined || depth > maxOutlineDepth {
		o.endless = true
		return s
	}
	o.effort, o.deepest = o.effort+1<<depth, max(o.deepest, depth)
	o.endless = o.endless || isStructuralCycle(v)
	var comments []string
	for _, group := range v.Doc() {
		comments = append(comments, group.Text())
	}
	if len(comments) > 0 {
		s["description"] = strings.Join(comments, "\n")
	}
	kind := v.IncompleteKind() &^ cue.NullKind
	if name, ok := typeNames[kind]; ok {
		s["type"] = name
	}
	if value, ok := v.Default(); ok && kind != cue.ListKind {
		if data, err := value.MarshalJSON(); err == nil {
			s["default"] = json.RawMessage(data)
		}
	}
	switch op, alternatives := cue.Dereference(v).Eval().Expr(); {
	case op == cue.OrOp:
		o.addAlternatives(s, alternatives, depth)
	case kind == cue.ListKind:
		o.addItems(s, v, depth)
	case v.Exists():
		o.addFields(s, v, depth)
	}
	return s
}

func isStructuralCycle(v cue.Value) bool {
	err := v.Err()
	return err != nil && strings.Contains(err.Error(), "structural cycle")
}

func (o *outliner) addAlternatives(s map[string]any, alternatives []cue.Value, depth int) {
	var enum []any
	var oneOf []map[string]any
	for _, alternative := range alternatives {
		if alternative.IncompleteKind()&(cue.StructKind|cue.ListKind) != 0 {
			oneOf = append(oneOf, o.schema(alternative, depth))
		} else if data, err := alternative.MarshalJSON(); err == nil {
			enum = append(enum, json.RawMessage(data))
		}
	}
	switch {
	case len(enum) == len(alternatives):
		s["enum"] = enum
	case len(oneOf) == 0 || s["type"] == nil:
	case s["type"] == "array" || len(oneOf) == 1:
		last := oneOf[len(oneOf)-1]
		maps.Copy(last, s)
		maps.Copy(s, last)
	default:
		for _, alternative := range oneOf {
			list, _ := s["oneOf"].([]any)
			s["oneOf"] = append(list, alternative)
		}
	}
}

func (o *outliner) addItems(s map[string]any, v cue.Value, depth int) {
	s["items"] = map[string]any{}
	if elements, err := v.List(); err == nil {
		for elements.Next() {
			s["items"] = o.schema(elements.Value(), depth+1)
		}
	}
	if rest := v.LookupPath(cue.MakePath(cue.AnyIndex)); rest.Exists() {
		s["items"] = o.schema(rest, depth+1)
	}
}

func (o *outliner) addFields(s map[string]any, v cue.Value, depth int) {
	fields, err := v.Fields(cue.Optional(true))
	if err != nil {
		return
	}
	properties, required := map[string]any{}, []string{}
	for fields.Next() {
		if fields.Selector().LabelType() != cue.StringLabel {
			o.endless = true // a list that holds itself has no kind, and so ends up here
			return
		}
		name := fields.Selector().Unquoted()
		properties[name] = o.schema(fields.Value(), depth+1)
		if !fields.IsOptional() {
			required = append(required, name)
		}
	}
	if len(properties) > 0 {
		s["type"], s["properties"] = "object", properties
	}
	if len(required) > 0 {
		s["required"] = required
	}
	if values := v.LookupPath(cue.MakePath(cue.AnyString)); values.Exists() {
		s["additionalProperties"] = o.schema(values, depth+1)
	}
}
