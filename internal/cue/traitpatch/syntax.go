package traitpatch

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// DataOffset is the offset of the positions that UnifyWith gives to data. No source is that long.
const DataOffset = 1 << 24

// UnifyWith unifies v with the node. The data goes in as a syntax tree, never as text.
//
// CUE orders fields by their positions, and the order shows when a template loops over a struct or
// marshals it. vela-core appends data to the template, so here it is placed at the end of the named file.
func (n *Node) UnifyWith(v cue.Value, filename string) cue.Value {
	end := token.NewFile(filename, -1, DataOffset+1).Pos(DataOffset, token.NoRelPos)
	return n.unifyWith(v, syntaxBuilder{pos: end})
}

func (n *Node) unifyWith(v cue.Value, b syntaxBuilder) cue.Value {
	if n.kind == kindUnsettled {
		return v.Unify(n.value)
	}
	v = v.FillPath(cue.Path{}, b.expr(n))
	for _, h := range b.holes {
		v = v.FillPath(h.path, h.value)
	}
	return v
}

// syntaxBuilder writes a node as CUE syntax, leaving holes for the leaves that hold a cue.Value.
type syntaxBuilder struct {
	openLists bool
	pos       token.Pos
	path      []cue.Selector
	holes     []hole
}

type hole struct {
	path  cue.Path
	value cue.Value
}

func (b *syntaxBuilder) expr(n *Node) ast.Expr {
	switch n.kind {
	case kindString:
		return ast.NewString(n.text)
	case kindScalar:
		return scalarExpr(n.text)
	case kindObject:
		return b.object(n)
	case kindList:
		return b.list(n)
	}
	b.holes = append(b.holes, hole{cue.MakePath(slices.Clone(b.path)...), n.value})
	return ast.NewIdent("_")
}

func (b *syntaxBuilder) child(at cue.Selector, n *Node) ast.Expr {
	b.path = append(b.path, at)
	x := b.expr(n)
	b.path = b.path[:len(b.path)-1]
	return x
}

func (b *syntaxBuilder) object(n *Node) ast.Expr {
	s := &ast.StructLit{Lbrace: b.pos, Elts: make([]ast.Decl, 0, len(n.fields))}
	for _, f := range n.fields {
		label := ast.NewString(f.name)
		label.ValuePos = b.pos
		decl, at := &ast.Field{Label: label}, cue.Str(f.name)
		if f.optional {
			decl.Constraint, at = token.OPTION, at.Optional()
		}
		decl.Value = b.child(at, f.node)
		s.Elts = append(s.Elts, decl)
	}
	return s
}

func (b *syntaxBuilder) list(n *Node) ast.Expr {
	l := &ast.ListLit{Elts: make([]ast.Expr, 0, len(n.items)+1)}
	for i, item := range n.items {
		l.Elts = append(l.Elts, b.child(cue.Index(i), item))
	}
	switch {
	case n.rest != nil:
		l.Elts = append(l.Elts, &ast.Ellipsis{Type: b.child(cue.AnyIndex, n.rest)})
	case n.open || b.openLists:
		l.Elts = append(l.Elts, &ast.Ellipsis{})
	}
	return l
}

func scalarExpr(text string) ast.Expr {
	switch {
	case text == "null":
		return ast.NewNull()
	case text == "true" || text == "false":
		return ast.NewBool(text == "true")
	case text[0] == '-':
		return &ast.UnaryExpr{Op: token.SUB, X: scalarExpr(text[1:])}
	case strings.ContainsAny(text, ".eE"):
		return ast.NewLit(token.FLOAT, text)
	}
	return ast.NewLit(token.INT, text)
}
