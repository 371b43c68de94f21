package schema

import (
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
)

// anyElement is the key in reads for the elements of a list, and for names that are computed.
const anyElement = "\x00"

// wholeValue marks in reads a value that the template passes on as it is, with whatever fields it has.
const wholeValue = "\x01"

// reads is the tree of the paths that a template selects from its parameter.
type reads map[string]reads

// readFinder follows references to the parameter through loop variables, let clauses and fields.
type readFinder struct {
	root reads
	// sources gives for a loop's variable what the loop runs over.
	sources map[ast.Node]ast.Expr
	found   map[ast.Node]reads
}

// readsOf returns the paths that a template selects. With markWhole, it marks those that it gives to a field or a function.
func readsOf(file *ast.File, markWhole bool) reads {
	f := readFinder{root: reads{}, sources: map[ast.Node]ast.Expr{}, found: map[ast.Node]reads{}}
	ast.Walk(file, nil, func(n ast.Node) {
		if loop, ok := n.(*ast.ForClause); ok {
			f.sources[loop.Value] = loop.Source
		}
	})
	ast.Walk(file, nil, func(n ast.Node) {
		var passedOn []ast.Expr
		switch n := n.(type) {
		case *ast.SelectorExpr, *ast.IndexExpr:
			f.at(n)
		case *ast.Field:
			passedOn = []ast.Expr{n.Value}
		case *ast.CallExpr:
			passedOn = n.Args
		}
		for _, x := range passedOn {
			if markWhole {
				f.at(x).child(wholeValue)
			}
		}
	})
	delete(f.root, wholeValue) // a function that is given the whole parameter takes no more than it declares
	return f.root
}

// at records the path that x selects, and returns its place. It is nil if x is no part of the parameter.
func (f readFinder) at(x ast.Node) reads {
	place, ok := f.found[x]
	if !ok {
		f.found[x] = nil // ends a cycle of references
		place = f.follow(x)
		f.found[x] = place
	}
	return place
}

func (f readFinder) follow(x ast.Node) reads {
	switch x := x.(type) {
	case *ast.Ident:
		if x.Name == parameterField {
			return f.root
		}
		if source := f.sources[x.Node]; source != nil {
			return f.at(source).child(anyElement)
		}
		return f.at(x.Node)
	case *ast.LetClause:
		return f.at(x.Expr)
	case *ast.ParenExpr:
		return f.at(x.X)
	case *ast.UnaryExpr:
		return f.at(x.X)
	case *ast.BinaryExpr:
		if left := f.at(x.X); left != nil {
			return left
		}
		return f.at(x.Y)
	case *ast.SelectorExpr:
		name, _, _ := ast.LabelName(x.Sel)
		return f.at(x.X).child(name)
	case *ast.IndexExpr:
		if index, ok := x.Index.(*ast.BasicLit); ok {
			if name, err := literal.Unquote(index.Value); err == nil {
				return f.at(x.X).child(name)
			}
		}
		return f.at(x.X).child(anyElement)
	}
	return nil
}

func (r reads) child(name string) reads {
	if r != nil && r[name] == nil {
		r[name] = reads{}
	}
	return r[name]
}

// below returns the places that a field or element is read through.
func below(places []reads, name string) (next []reads) {
	for _, place := range places {
		if place[name] != nil {
			next = append(next, place[name])
		}
		if name != anyElement && place[anyElement] != nil {
			next = append(next, place[anyElement])
		}
	}
	return next
}
