package schema

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/ast/astutil"
	"cuelang.org/go/cue/literal"
)

// Isolate cuts a parsed template down to its parameter and what that refers to, so that nothing else
// is evaluated or has to compile. What it takes from a package that is not available becomes "any value".
func Isolate(file *ast.File, available func(importPath string) bool) {
	needed := map[string]bool{parameterField: true}
	kept := map[ast.Decl]bool{}
	for grown := true; grown; {
		grown = false
		for _, decl := range file.Decls {
			if !kept[decl] && declares(decl, needed) {
				kept[decl], grown = true, true
				addReferences(decl, file, needed)
			}
		}
	}
	file.Decls = slices.DeleteFunc(file.Decls, func(decl ast.Decl) bool { return !kept[decl] })
	file.Unresolved = nil
	restoreImports(file, available)
}

// declares reports whether a top-level declaration adds to one of the names.
func declares(decl ast.Node, names map[string]bool) bool {
	switch decl := decl.(type) {
	case *ast.Field:
		name, _, _ := ast.LabelName(decl.Label)
		alias, aliased := decl.Label.(*ast.Alias)
		return names[name] || aliased && names[alias.Ident.Name]
	case *ast.LetClause:
		return names[decl.Ident.Name]
	case *ast.EmbedDecl:
		return declares(decl.Expr, names)
	case *ast.StructLit:
		return slices.ContainsFunc(decl.Elts, func(d ast.Decl) bool { return declares(d, names) })
	}
	return false
}

func addReferences(decl ast.Decl, file *ast.File, names map[string]bool) {
	ast.Walk(decl, nil, func(n ast.Node) {
		if ident, ok := n.(*ast.Ident); ok && ident.Scope == file {
			names[ident.Name] = true
		}
	})
}

// restoreImports imports what is still used, since CUE refuses an unused import.
func restoreImports(file *ast.File, available func(string) bool) {
	imports := &ast.ImportDecl{}
	astutil.Apply(file, func(c astutil.Cursor) bool {
		spec := importOf(c.Node())
		if spec == nil {
			return true
		}
		if path, _ := literal.Unquote(spec.Path.Value); !available(strings.TrimSpace(path)) {
			c.Replace(ast.NewIdent("_"))
		} else if !slices.Contains(imports.Specs, spec) {
			imports.Specs = append(imports.Specs, spec)
		}
		return false
	}, nil)
	if len(imports.Specs) > 0 {
		file.Decls = slices.Insert(file.Decls, 0, ast.Decl(imports))
	}
}

// importOf returns the import that a reference such as kube.#Read.value starts at, or nil.
func importOf(n ast.Node) *ast.ImportSpec {
	switch n := n.(type) {
	case *ast.SelectorExpr:
		return importOf(n.X)
	case *ast.Ident:
		spec, _ := n.Node.(*ast.ImportSpec)
		return spec
	}
	return nil
}
