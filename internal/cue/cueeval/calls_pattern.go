package cueeval

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"

	"mizzen.dev/mizzen/internal/cue/cuepkg"
)

// callPattern is what the syntax of a template tells of its calls.
type callPattern uint8

const (
	// noCalls means that the template makes no calls, so it need not be searched for any.
	noCalls callPattern = iota
	// independentCalls means that only the template's objects read results, so no call depends on another.
	independentCalls
	// dependentCalls means that the next call is known only once the last has its result.
	dependentCalls
)

// objectFields hold what a template renders.
var objectFields = []string{"output", "outputs", "patch", "patchOutputs", "errs"}

func holdsObjects(l Label) bool {
	return l.Name != nil && slices.Contains(objectFields, *l.Name)
}

func callPatternOf(file *ast.File, d Dialect) callPattern {
	// makers are the names that a call can be made with.
	makers := []string{functionField, paramsField}
	imports := len(d.Packages) > 0
	for spec := range file.ImportSpecs() {
		if strings.HasPrefix(importPath(spec), cuepkg.Prefix) {
			makers, imports = append(makers, importName(spec)), true
		}
	}
	if !imports && !uses(file, functionField) {
		return noCalls
	}
	if len(d.Packages) > 0 {
		return dependentCalls // a Package may chain calls of its own
	}
	for _, decl := range file.Decls {
		if declaresOnlyObjects(decl) {
			if uses(decl, makers...) {
				return dependentCalls
			}
		} else if refersTo(decl, append([]string{returnsField, "self"}, objectFields...)) {
			return dependentCalls
		}
	}
	return independentCalls
}

func declaresOnlyObjects(decl ast.Decl) bool {
	switch decl := decl.(type) {
	case *ast.Field:
		label, ok := decl.Label.(*ast.Ident)
		return ok && decl.Alias == nil && slices.Contains(objectFields, label.Name)
	case *ast.Comprehension:
		body, ok := decl.Value.(*ast.StructLit)
		return ok && decl.Fallback == nil && !slices.ContainsFunc(body.Elts, func(d ast.Decl) bool { return !declaresOnlyObjects(d) })
	}
	return false
}

// uses reports whether one of the names stands anywhere in n, bare or quoted. It errs on the side of yes.
func uses(n ast.Node, names ...string) (found bool) {
	ast.Walk(n, nil, func(n ast.Node) { found = found || isOneOf(n, names) })
	return found
}

// refersTo is like uses, but ignores labels that only declare a field.
func refersTo(n ast.Node, names []string) (found bool) {
	labels := map[ast.Node]bool{}
	ast.Walk(n, func(n ast.Node) bool {
		if field, ok := n.(*ast.Field); ok && field.Alias == nil {
			labels[field.Label] = true
		}
		found = found || !labels[n] && isOneOf(n, names)
		return !found
	}, nil)
	return found
}

func isOneOf(n ast.Node, names []string) bool {
	switch n := n.(type) {
	case *ast.Ident:
		return slices.Contains(names, n.Name)
	case *ast.BasicLit:
		return slices.Contains(names, strings.Trim(n.Value, `"`))
	}
	return false
}
