package cueeval

import (
	"encoding/json"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/token"

	"mizzen.dev/mizzen/internal/cue/cuecompat"
)

// logic gives a value to an expression of &&, || and ! whose result does not depend on the operands that have none.
// CUE evaluates both sides of &&, so that it fails even the usual guard `x != _|_ && x == "a"`.
func (e evaluation) logic(text string) (holds, known bool) {
	file, err := cuecompat.Parse("expression", text)
	if err != nil || len(file.Decls) != len(file.Preamble())+1 {
		return false, false
	}
	body, isExpression := file.Decls[len(file.Decls)-1].(*ast.EmbedDecl)
	if !isExpression {
		return false, false
	}
	return e.truthOf(body.Expr, file.Preamble())
}

func (e evaluation) truthOf(x ast.Expr, imports []ast.Decl) (holds, known bool) {
	switch x := x.(type) {
	case *ast.ParenExpr:
		return e.truthOf(x.X, imports)
	case *ast.UnaryExpr:
		if x.Op == token.NOT {
			holds, known = e.truthOf(x.X, imports)
			return !holds, known
		}
	case *ast.BinaryExpr:
		if x.Op == token.LAND || x.Op == token.LOR {
			decisive := x.Op == token.LOR
			left, leftKnown := e.truthOf(x.X, imports)
			if leftKnown && left == decisive {
				return decisive, true
			}
			right, rightKnown := e.truthOf(x.Y, imports)
			return right, rightKnown && (leftKnown || right == decisive)
		}
	}
	text, err := format.Node(&ast.File{Decls: append(slices.Clone(importsUsedBy(x, imports)), &ast.EmbedDecl{Expr: x})})
	if err != nil {
		return false, false
	}
	data, err := e.script(string(text))
	var value *bool
	if err != nil || json.Unmarshal(data, &value) != nil || value == nil {
		return false, false
	}
	return *value, true
}

// importsUsedBy leaves out the imports that only other operands need, since an unused one is an error.
func importsUsedBy(x ast.Expr, preamble []ast.Decl) (used []ast.Decl) {
	referred := map[ast.Node]bool{}
	ast.Walk(x, nil, func(n ast.Node) {
		if ident, is := n.(*ast.Ident); is {
			referred[ident.Node] = true
		}
	})
	for spec := range (&ast.File{Decls: preamble}).ImportSpecs() {
		if referred[spec] {
			used = append(used, &ast.ImportDecl{Specs: []*ast.ImportSpec{spec}})
		}
	}
	return used
}
