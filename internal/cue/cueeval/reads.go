package cueeval

import (
	"encoding/json"
	"maps"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"
	"github.com/tidwall/gjson"
)

// Reads is the part of a value that some CUE can observe. It errs on the side of too much.
// A nil *Reads reads nothing.
type Reads struct {
	whole  bool
	fields map[string]*Reads
}

// Everything returns the Reads of source that has not been inspected, and so may read anything.
func Everything() *Reads { return &Reads{whole: true} }

// Field returns what is read of the named field, or nil.
func (r *Reads) Field(name string) *Reads {
	if r == nil || r.whole {
		return r
	}
	return r.fields[name]
}

// Names reports whether the source refers to the field by name. Unlike Field, it does not count a read of the whole value.
func (r *Reads) Names(field string) bool {
	return r != nil && !r.whole && r.fields[field] != nil
}

// Select cuts JSON down to what is read of it. It returns nil if nothing is, or if data is empty.
func (r *Reads) Select(data json.RawMessage) json.RawMessage {
	if r == nil || len(data) == 0 {
		return nil
	}
	if r.whole || !gjson.ValidBytes(data) {
		return data
	}
	return r.selectFrom(gjson.ParseBytes(data))
}

// selectFrom decodes nothing, and so costs little more than a scan of what is left out.
func (r *Reads) selectFrom(value gjson.Result) json.RawMessage {
	if r.whole || !value.IsObject() {
		return json.RawMessage(value.Raw)
	}
	selected := make(map[string]json.RawMessage, len(r.fields))
	for name, field := range value.ForEach {
		if read := r.fields[name.Str]; read != nil {
			selected[name.Str] = read.selectFrom(field)
		}
	}
	return Object(selected)
}

// SelectFields is Select for an object that is held field by field.
func (r *Reads) SelectFields(fields map[string]json.RawMessage) map[string]json.RawMessage {
	selected := map[string]json.RawMessage{}
	for name, value := range fields {
		value = r.Field(name).Select(value)
		if value != nil {
			selected[name] = value
		}
	}
	return selected
}

// Object joins fields into a JSON object, in the order of their names.
func Object(fields map[string]json.RawMessage) json.RawMessage {
	b := []byte{'{'}
	for i, name := range slices.Sorted(maps.Keys(fields)) {
		if i > 0 {
			b = append(b, ',')
		}
		quoted, _ := json.Marshal(name) // a string always encodes
		b = append(append(append(b, quoted...), ':'), fields[name]...)
	}
	return append(b, '}')
}

// reach records that the existence of a path is observed, and returns what is read there.
func (r *Reads) reach(path ...string) *Reads {
	for _, name := range path {
		if r.fields == nil {
			r.fields = map[string]*Reads{}
		}
		if r.fields[name] == nil {
			r.fields[name] = &Reads{}
		}
		r = r.fields[name]
	}
	return r
}

// Usage is what CUE source can observe of its data.
type Usage struct {
	Context   *Reads
	Parameter *Reads
	// Calls is false only if the source is sure to call no function. Only an Inspector sets it.
	Calls bool
}

func usageOf(files ...*ast.File) Usage {
	root := referencesIn(files...)
	for _, file := range files {
		ast.Walk(file, nil, func(n ast.Node) {
			// Whoever declares one of the fields can also reach it by an alias, or from the inside.
			if f, ok := n.(*ast.Field); ok {
				if name, _, _ := ast.LabelName(f.Label); isDataField(name) {
					root.reach(name).whole = true
				}
			}
		})
	}
	return Usage{Context: root.Field(contextField), Parameter: root.Field(parameterField)}
}

// referencesIn collects the references that start at one of the data fields.
func referencesIn(files ...*ast.File) *Reads {
	root, labels, tested := &Reads{}, map[ast.Node]bool{}, map[ast.Node]bool{}
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Field:
			labels[n.Label] = true
		case *ast.BinaryExpr:
			// On plain data, "x != _|_" sees only whether x exists.
			_, withBottom := n.Y.(*ast.BottomLit)
			tested[n.X] = withBottom && (n.Op == token.EQL || n.Op == token.NEQ)
		case ast.Expr:
			base, path := splitSelectors(n)
			ident, _ := base.(*ast.Ident)
			switch {
			case labels[n]:
			case ident != nil && isDataField(ident.Name):
				read := root.reach(ident.Name).reach(path...)
				read.whole = read.whole || !tested[n]
				return false
			case len(path) > 0:
				for _, name := range path {
					if isDataField(name) { // the base may be an alias of the whole template
						root.reach(name).whole = true
					}
				}
				ast.Walk(base, visit, nil)
				return false
			case ident != nil && ident.Name == "self":
				root.whole = true
			}
		}
		return true
	}
	for _, file := range files {
		ast.Walk(file, visit, nil)
	}
	return root
}

func isDataField(name string) bool {
	return name == contextField || name == parameterField
}

// splitSelectors reads x.b["c"] as x and the path b, c.
func splitSelectors(x ast.Expr) (base ast.Expr, path []string) {
	for {
		parent, name, ok := lastSelector(x)
		if !ok {
			slices.Reverse(path)
			return x, path
		}
		x, path = parent, append(path, name)
	}
}

func lastSelector(x ast.Expr) (parent ast.Expr, name string, ok bool) {
	switch x := x.(type) {
	case *ast.SelectorExpr:
		name, _, err := ast.LabelName(x.Sel)
		return x.X, name, err == nil
	case *ast.IndexExpr:
		if index, ok := x.Index.(*ast.BasicLit); ok && index.Kind == token.STRING {
			name, err := literal.Unquote(index.Value)
			return x.X, name, err == nil
		}
	}
	return nil, "", false
}
