package cuecompat

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// kind is what the syntax proves of an expression's value, if it has one.
type kind int

const (
	unknown kind = iota
	scalar
	list
)

// kinds remembers the kind of each expression, which also ends reference cycles.
type kinds map[ast.Expr]kind

func (k kinds) of(x ast.Expr) kind {
	found, ok := k[x]
	if !ok {
		k[x] = unknown
		found = k.infer(x)
		k[x] = found
	}
	return found
}

func (k kinds) infer(x ast.Expr) kind {
	switch x := x.(type) {
	case *ast.BasicLit, *ast.Interpolation:
		return scalar
	case *ast.ListLit:
		return list
	case *ast.ParenExpr:
		return k.of(x.X)
	case *ast.UnaryExpr:
		if x.Op == token.MUL {
			return k.of(x.X)
		}
		if x.Op != token.NEQ {
			return scalar
		}
	case *ast.BinaryExpr:
		return combine(x.Op, k.of(x.X), k.of(x.Y))
	case *ast.CallExpr:
		if IsPredeclared(x.Fun, "len", "div", "mod", "quo", "rem") {
			return scalar
		}
	case *ast.Ident, *ast.SelectorExpr:
		if IsPredeclared(x, "string", "bytes", "number", "int", "uint", "float") {
			return scalar
		}
		if value := declaration(x); value != nil {
			return k.of(value)
		}
	}
	return unknown
}

func combine(op token.Token, x, y kind) kind {
	switch op {
	case token.ADD, token.AND:
		if x == scalar || y == scalar {
			return scalar
		}
		return max(x, y)
	case token.MUL:
		if x == list || y == list {
			return list
		}
		return min(x, y)
	case token.OR:
		if x != y {
			return unknown
		}
		return x
	}
	return scalar
}

// IsPredeclared reports whether x is one of those names, and the file has not given it another meaning.
func IsPredeclared(x ast.Node, names ...string) bool {
	ident, ok := x.(*ast.Ident)
	return ok && ident.Node == nil && slices.Contains(names, ident.Name)
}

// declaration returns an expression that the value of a reference is always unified with, or nil.
func declaration(x ast.Expr) ast.Expr {
	switch x := x.(type) {
	case *ast.Ident:
		if let, ok := x.Node.(*ast.LetClause); ok {
			return let.Expr
		}
		switch scope := x.Scope.(type) {
		case *ast.File:
			return fieldValue(scope.Decls, x.Name)
		case *ast.StructLit:
			return fieldValue(scope.Elts, x.Name)
		}
	case *ast.SelectorExpr:
		name, isIdent := x.Sel.(*ast.Ident)
		if parent, ok := declaration(x.X).(*ast.StructLit); ok && isIdent {
			return fieldValue(parent.Elts, name.Name)
		}
	}
	return nil
}

func fieldValue(decls []ast.Decl, name string) ast.Expr {
	for _, decl := range decls {
		if field, ok := decl.(*ast.Field); ok {
			if label, ok := field.Label.(*ast.Ident); ok && label.Name == name {
				return field.Value
			}
		}
	}
	return nil
}
