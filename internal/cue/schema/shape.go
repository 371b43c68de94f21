package schema

import (
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"mizzen.dev/mizzen/internal/cue/cuecompat"
)

// term is one expression that a value is, or may be, unified with.
type term struct {
	expr ast.Node
	// certain is false under a condition, and in one alternative of several.
	certain bool
	// optional is true for the value of a field that is declared with "?", or by a pattern.
	optional bool
}

// shape is what the terms of one value say of it, one level deep.
type shape struct {
	names  []string
	fields map[string][]term
	// patterns hold for fields of any name, and items for the elements of a list.
	patterns, items []term
	// open is true if the value may have fields that are not named.
	open bool
	// anything is true if an alternative takes any object, whatever the others declare below.
	anything bool
	// opaque is true if a term was not understood, so that anything may be declared or filled in.
	opaque bool
	// typed is true if a certain term is a bare type or bound, and filled if any term may give a value.
	typed, filled bool

	seen map[term]bool
}

func shapeOf(terms []term) *shape {
	s := &shape{fields: map[string][]term{}, seen: map[term]bool{}}
	for _, t := range terms {
		s.add(t.expr, t.certain)
	}
	return s
}

func (s *shape) add(node ast.Node, certain bool) {
	t := term{expr: node, certain: certain}
	if s.seen[t] {
		return
	}
	s.seen[t] = true
	switch x := node.(type) {
	case *ast.File:
		s.addDecls(x.Decls, certain)
	case *ast.StructLit:
		s.addDecls(x.Elts, certain)
	case *ast.ListLit:
		s.addList(x, certain)
	case *ast.ParenExpr:
		s.add(x.X, certain)
	case *ast.Alias:
		s.add(x.Expr, certain)
	case *ast.BasicLit, *ast.Interpolation:
		s.filled = true
	case *ast.UnaryExpr:
		s.addUnary(x, certain)
	case *ast.BinaryExpr:
		s.addBinary(x, certain)
	case *ast.CallExpr:
		if cuecompat.IsPredeclared(x.Fun, "close") && len(x.Args) == 1 {
			s.add(x.Args[0], certain)
		} else {
			s.opaque = true
		}
	case *ast.Ident, *ast.SelectorExpr:
		s.addReference(x, certain)
	default:
		s.opaque = true
	}
}

func (s *shape) addDecls(decls []ast.Decl, certain bool) {
	for _, decl := range decls {
		switch decl := decl.(type) {
		case *ast.Field:
			s.addField(decl, certain)
		case *ast.EmbedDecl:
			s.add(decl.Expr, certain)
		case *ast.Comprehension:
			s.add(decl.Value, false)
			s.opaque = s.opaque || decl.Fallback != nil
		case *ast.Ellipsis:
			s.open, s.anything = true, s.anything || !certain
		}
	}
}

func (s *shape) addField(field *ast.Field, certain bool) {
	name, _, err := ast.LabelName(field.Label)
	if err != nil {
		s.open = true
		s.patterns = append(s.patterns, term{expr: field.Value, certain: certain && isAnyName(field.Label), optional: true})
		return
	}
	if s.fields[name] == nil && !isHidden(field.Label) {
		s.names = append(s.names, name)
	}
	s.fields[name] = append(s.fields[name], term{field.Value, certain, field.Constraint == token.OPTION})
}

func (s *shape) addList(list *ast.ListLit, certain bool) {
	s.filled = true
	for _, element := range list.Elts {
		if rest, ok := element.(*ast.Ellipsis); ok && rest.Type != nil {
			s.items = append(s.items, term{expr: rest.Type, certain: certain && len(list.Elts) == 1})
		} else {
			// A bare "..." is not understood, and so allows any element.
			s.items = append(s.items, term{expr: element})
		}
	}
}

func (s *shape) addUnary(x *ast.UnaryExpr, certain bool) {
	switch x.Op {
	case token.MUL:
		s.filled = true
		s.add(x.X, certain)
	case token.ADD, token.SUB, token.NOT:
		s.filled = true
	case token.NEQ:
		s.open = true
		fallthrough
	default:
		s.typed = s.typed || certain
	}
}

func (s *shape) addBinary(x *ast.BinaryExpr, certain bool) {
	switch x.Op {
	case token.AND:
		s.add(x.X, certain)
		s.add(x.Y, certain)
	case token.OR:
		if isChoiceOfScalars(x) {
			s.typed = s.typed || certain
			return
		}
		s.addAlternative(x.X)
		s.addAlternative(x.Y)
	default:
		s.opaque = true
	}
}

// addAlternative tells {}, which takes any object, from the default *{}, which only says "none".
func (s *shape) addAlternative(x ast.Expr) {
	if literal, ok := x.(*ast.StructLit); ok && len(literal.Elts) == 0 {
		s.open, s.anything = true, true
	}
	s.add(x, false)
}

func (s *shape) addReference(x ast.Node, certain bool) {
	if isScalarType(x) {
		s.typed = s.typed || certain
		return
	}
	targets := resolve(x)
	s.opaque = s.opaque || len(targets) == 0
	for _, target := range targets {
		s.add(target.expr, certain && target.certain)
	}
}

// resolve finds the declarations that a reference stands for. It follows only definitions, hidden fields
// and names at the top of the file: any other field may get its value from the properties.
func resolve(x ast.Node) []term {
	switch x := x.(type) {
	case *ast.Ident:
		if let, ok := x.Node.(*ast.LetClause); ok {
			return []term{{expr: let.Expr, certain: true}}
		}
		if _, top := x.Scope.(*ast.File); x.Name != parameterField && x.Name != contextField && (top || isHidden(x)) {
			return literalFields(x.Scope, x.Name)
		}
	case *ast.SelectorExpr:
		name, _, _ := ast.LabelName(x.Sel)
		var terms []term
		for _, parent := range resolve(x.X) {
			found := literalFields(parent.expr, name)
			if len(found) == 0 {
				return nil
			}
			terms = append(terms, found...)
		}
		return terms
	}
	return nil
}

// literalFields finds the fields of a name that are written in a struct itself, or under its conditions.
func literalFields(scope ast.Node, name string) (terms []term) {
	var decls []ast.Decl
	switch scope := scope.(type) {
	case *ast.File:
		decls = scope.Decls
	case *ast.StructLit:
		decls = scope.Elts
	}
	for _, decl := range decls {
		switch decl := decl.(type) {
		case *ast.Field:
			if label, _, _ := ast.LabelName(decl.Label); label == name {
				terms = append(terms, term{expr: decl.Value, certain: true})
			}
		case *ast.EmbedDecl:
			terms = append(terms, literalFields(decl.Expr, name)...)
		case *ast.Comprehension:
			for _, t := range literalFields(decl.Value, name) {
				terms = append(terms, term{expr: t.expr})
			}
		}
	}
	return terms
}

// isChoiceOfScalars holds for "a" | "b" and int | string, which have no default.
func isChoiceOfScalars(x ast.Expr) bool {
	if or, ok := x.(*ast.BinaryExpr); ok {
		return or.Op == token.OR && isChoiceOfScalars(or.X) && isChoiceOfScalars(or.Y)
	}
	_, literal := x.(*ast.BasicLit)
	return literal || isScalarType(x)
}

func isScalarType(x ast.Node) bool {
	return cuecompat.IsPredeclared(x, "string", "bytes", "bool", "number", "float", "float32", "float64",
		"int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64")
}

func isHidden(label ast.Label) bool {
	name, isIdent, _ := ast.LabelName(label)
	return isIdent && name != "" && (name[0] == '#' || name[0] == '_')
}

// isAnyName holds for the label of a map, [string].
func isAnyName(label ast.Label) bool {
	pattern, ok := label.(*ast.ListLit)
	return ok && len(pattern.Elts) == 1 && cuecompat.IsPredeclared(pattern.Elts[0], "string", "_")
}
