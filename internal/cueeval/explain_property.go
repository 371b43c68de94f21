package cueeval

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	cueerrors "cuelang.org/go/cue/errors"

	"mizzen.dev/mizzen/internal/traitpatch"
)

// explainProperty words the deepest error that lies at a property which the user gave.
func (e evaluation) explainProperty(errs []cueerrors.Error) (string, bool) {
	// Where a schema has alternatives, each reports the fields of the others as unknown.
	rank := func(err cueerrors.Error) int {
		if path, _ := propertyPath(err); isUnknownField(err) && len(e.schemasAt(path)) > 0 {
			return 0
		}
		return len(err.Path())
	}
	slices.SortStableFunc(errs, func(a, b cueerrors.Error) int { return rank(b) - rank(a) })
	for _, err := range errs {
		path, _ := propertyPath(err)
		given := valueAt(e.parameter, path)
		if len(path) == 0 || given == nil {
			continue
		}
		problem := message(err)
		if want, ok := expectation(e.schemasAt(path), given); ok {
			problem = fmt.Sprintf("expected %s, got %s", want, describeJSON(given))
		} else if isUnknownField(err) && len(e.schemasAt(path)) == 0 {
			problem = "unknown property"
		}
		return formatPath(path) + ": " + problem, true
	}
	return "", false
}

func isUnknownField(err cueerrors.Error) bool {
	return strings.HasSuffix(message(err), "field not allowed")
}

// propertyPath is the error's path below "parameter".
func propertyPath(err cueerrors.Error) ([]string, bool) {
	if path := err.Path(); len(path) > 0 && path[0] == parameterField {
		return path[1:], true
	}
	return nil, false
}

// fieldName undoes the quoting of a part of an error's path.
func fieldName(part string) string {
	if name, err := strconv.Unquote(part); err == nil {
		return name
	}
	return part
}

func valueAt(data json.RawMessage, path []string) json.RawMessage {
	for _, part := range path {
		var items []json.RawMessage
		var fields map[string]json.RawMessage
		if i, err := strconv.Atoi(part); err == nil && json.Unmarshal(data, &items) == nil && i < len(items) {
			data = items[i]
		} else if json.Unmarshal(data, &fields) == nil {
			data = fields[fieldName(part)]
		} else {
			return nil
		}
	}
	return data
}

// schemasAt returns every alternative that the template allows at a path below "parameter".
func (e evaluation) schemasAt(path []string) []cue.Value {
	schemas := alternatives(lookup(e.program.value, parameterField))
	for _, part := range path {
		at := cue.Str(fieldName(part)).Optional()
		if _, err := strconv.Atoi(part); err == nil {
			at = cue.AnyIndex
		}
		var below []cue.Value
		for _, schema := range schemas {
			if v := schema.LookupPath(cue.MakePath(at)); v.Exists() {
				below = append(below, alternatives(v)...)
			}
		}
		schemas = below
	}
	return schemas
}

func alternatives(v cue.Value) []cue.Value {
	if op, operands := cue.Dereference(v).Expr(); op == cue.OrOp {
		return operands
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
		if schema.IncompleteKind() == cue.BottomKind || node.UnifyWith(schema).Validate() == nil {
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
