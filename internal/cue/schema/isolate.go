package schema

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/ast/astutil"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"
)

// Isolate cuts a parsed template down to its parameter and what that refers to, so that nothing else
// is evaluated or has to compile. What it takes from the context, or from a package that is not available,
// becomes "any value", and a default that is taken from the context is dropped.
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
	forgetContext(file)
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
		if ident, ok := n.(*ast.Ident); ok && ident.Scope == file && ident.Name != contextField {
			names[ident.Name] = true
		}
	})
}

// restoreImports imports what is still used, since CUE refuses an unused import.
func restoreImports(file *ast.File, available func(string) bool) {
	imports := &ast.ImportDecl{}
	astutil.Apply(file, func(c astutil.Cursor) bool {
		root := rootOf(c.Node())
		if root == nil {
			return true
		}
		spec, ok := root.Node.(*ast.ImportSpec)
		if !ok {
			return true
		}
		if path, _ := literal.Unquote(spec.Path.Value); !available(path) {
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

func forgetContext(file *ast.File) {
	// A template's own declaration of the context is gone, so references to it are bound anew.
	ast.Walk(file, nil, func(n ast.Node) {
		if ident, ok := n.(*ast.Ident); ok && isContext(ident) {
			ident.Scope, ident.Node = nil, nil
		}
	})
	astutil.Apply(file, nil, func(c astutil.Cursor) bool {
		if or, ok := c.Node().(*ast.BinaryExpr); ok && or.Op == token.OR {
			if defaultsToContext(or.X) {
				c.Replace(or.Y)
			} else if defaultsToContext(or.Y) {
				c.Replace(or.X)
			}
		}
		return true
	})
	astutil.Apply(file, func(c astutil.Cursor) bool {
		if _, selects := c.Node().(*ast.SelectorExpr); selects && isContext(c.Node()) {
			c.Replace(ast.NewIdent("_"))
			return false
		}
		return true
	}, nil)
	// For what is left, such as context["name"].
	file.Decls = append(file.Decls, &ast.Field{Label: ast.NewIdent(contextField), Value: ast.NewIdent("_")})
}

func defaultsToContext(x ast.Expr) (found bool) {
	if mark, ok := x.(*ast.UnaryExpr); ok && mark.Op == token.MUL {
		ast.Walk(mark.X, nil, func(n ast.Node) {
			_, selects := n.(*ast.SelectorExpr)
			found = found || selects && isContext(n)
		})
	}
	return found
}

// isContext holds for a path in the template's context, and not for a property that is called the same.
func isContext(n ast.Node) bool {
	root := rootOf(n)
	if root == nil || root.Name != contextField {
		return false
	}
	_, top := root.Scope.(*ast.File)
	return top || root.Scope == nil
}

// rootOf returns the name that a reference such as kube.#Read.value starts at, or nil.
func rootOf(n ast.Node) *ast.Ident {
	if selector, ok := n.(*ast.SelectorExpr); ok {
		return rootOf(selector.X)
	}
	ident, _ := n.(*ast.Ident)
	return ident
}
