package cueeval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	cueerrors "cuelang.org/go/cue/errors"

	"mizzen.dev/mizzen/internal/cue/traitpatch"
)

// explainProperty finds the property behind CUE's errors. Their paths only say where to start looking:
// where a schema has alternatives, each reports the fields of the others, or stops short of the fault.
func (e evaluation) explainProperty(errs []cueerrors.Error) *fault {
	slices.SortStableFunc(errs, func(a, b cueerrors.Error) int { return len(b.Path()) - len(a.Path()) })
	for _, err := range errs {
		if path, ok := propertyPath(err); ok {
			if f := e.faultAt(path, valueAt(e.parameter, path)); f != nil {
				return f
			}
		}
	}
	return e.faultAt(nil, e.parameter)
}

// faultAt looks at and below a path for a value that no schema of the template allows.
func (e evaluation) faultAt(path []string, given json.RawMessage) *fault {
	if len(given) == 0 {
		return nil
	}
	schemas := e.schemasAt(path)
	if len(schemas) == 0 {
		if e.isClosedTo(path) {
			return propertyFault(path, "unknown property")
		}
		return nil
	}
	if want, ok := expectation(schemas, given); ok {
		return propertyFault(path, fmt.Sprintf("expected %s, got %s", want, describeJSON(given)))
	}
	below := children(given)
	for _, part := range slices.Sorted(maps.Keys(below)) {
		if f := e.faultAt(append(slices.Clip(path), part), below[part]); f != nil {
			return f
		}
	}
	return nil
}

func propertyFault(path []string, problem string) *fault {
	f := plainFault(cmp.Or(formatPath(path), "properties") + ": " + problem)
	f.field = formatPath(path)
	return f
}

// isClosedTo reports whether every schema above the path refuses its last part.
func (e evaluation) isClosedTo(path []string) bool {
	if len(path) == 0 {
		return false
	}
	parents := e.schemasAt(path[:len(path)-1])
	return len(parents) > 0 && !slices.ContainsFunc(parents, func(parent cue.Value) bool {
		return parent.Allows(selector(path[len(path)-1]))
	})
}

// propertyPath is the error's path below "parameter".
func propertyPath(err cueerrors.Error) ([]string, bool) {
	if path := err.Path(); len(path) > 0 && path[0] == parameterField {
		return path[1:], true
	}
	return nil, false
}

// selector reads a part of a path as CUE writes it: an index, or a name, quoted if need be.
func selector(part string) cue.Selector {
	if _, err := strconv.Atoi(part); err == nil {
		return cue.AnyIndex
	}
	if name, err := strconv.Unquote(part); err == nil {
		part = name
	}
	return cue.Str(part).Optional()
}

// children returns the fields or elements of JSON, keyed by their part of a path.
func children(data json.RawMessage) map[string]json.RawMessage {
	var items []json.RawMessage
	var fields map[string]json.RawMessage
	byPart := map[string]json.RawMessage{}
	if json.Unmarshal(data, &items) == nil {
		for i, item := range items {
			byPart[strconv.Itoa(i)] = item
		}
	} else if json.Unmarshal(data, &fields) == nil {
		for name, value := range fields {
			byPart[cue.Str(name).String()] = value
		}
	}
	return byPart
}

func valueAt(data json.RawMessage, path []string) json.RawMessage {
	for _, part := range path {
		data = children(data)[part]
	}
	return data
}

// schemasAt returns every alternative that the template allows at a path below "parameter".
func (e evaluation) schemasAt(path []string) []cue.Value {
	schemas := alternatives(lookup(e.program.value, parameterField))
	for _, part := range path {
		var below []cue.Value
		for _, schema := range schemas {
			if v := schema.LookupPath(cue.MakePath(selector(part))); v.Exists() {
				below = append(below, alternatives(v)...)
			}
		}
		schemas = below
	}
	return schemas
}

func alternatives(v cue.Value) []cue.Value {
	op, operands := cue.Dereference(v).Expr()
	if op == cue.OrOp {
		return operands
	}
	// "parameter" is also declared as "_".
	operands = slices.DeleteFunc(operands, func(v cue.Value) bool { return v.IncompleteKind() == cue.TopKind })
	if op == cue.AndOp && len(operands) == 1 {
		return alternatives(operands[0])
	}
	return []cue.Value{v}
}

// expectation says what the schemas allow. It fails unless they, by themselves, refuse the value.
func expectation(schemas []cue.Value, given json.RawMessage) (string, bool) {
	node, err := traitpatch.FromJSON(given)
	if err != nil || len(schemas) == 0 {
		return "", false
	}
	var wanted []string
	for _, schema := range schemas {
		if schema.IncompleteKind() == cue.BottomKind || node.UnifyWith(schema, sourceName).Validate() == nil {
			return "", false
		}
		want := describeSchema(schema)
		if want == describeJSON(given) {
			return "", false // the fault is further in
		}
		if !slices.Contains(wanted, want) {
			wanted = append(wanted, want)
		}
	}
	return strings.Join(wanted, " or "), true
}

func describeSchema(schema cue.Value) string {
	switch schema.IncompleteKind() {
	case cue.StructKind:
		return "an object"
	case cue.ListKind:
		return "a list"
	}
	if _, operands := schema.Expr(); len(operands) == 1 {
		if _, hasDefault := schema.Default(); hasDefault {
			schema = operands[0] // the type, without the default that it covers
		}
	}
	return abbreviate(fmt.Sprint(schema))
}

func describeJSON(data json.RawMessage) string {
	switch data[0] {
	case '{':
		return "an object"
	case '[':
		return "a list"
	}
	return abbreviate(string(data))
}
