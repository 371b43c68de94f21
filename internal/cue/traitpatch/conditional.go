package traitpatch

import (
	"cmp"

	"cuelang.org/go/cue/ast"
)

// LiftDirectives prepares a template's syntax, before it is compiled, so that a directive directly
// inside an "if" or "for" governs its field whether or not that branch is taken. The last one written
// wins. The CUE in vela-core reads comments so, and a definition that states a directive in only one
// of several branches depends on it.
func LiftDirectives(file *ast.File) {
	ast.Walk(file, nil, func(n ast.Node) {
		switch n := n.(type) {
		case *ast.File:
			liftWithin(n.Decls)
		case *ast.StructLit:
			liftWithin(n.Elts)
		}
	})
}

// declaration is one place where a field is written.
type declaration struct {
	field *ast.Field
	directives
	// branches counts the comprehensions around the field.
	branches int
}

func liftWithin(decls []ast.Decl) {
	byPath := map[string][]declaration{}
	collect(byPath, decls, "", 0)
	for _, same := range byPath {
		for _, d := range same {
			var all directives
			for _, other := range same {
				if other.branches <= 1 || other.field == d.field {
					all = directives{key: cmp.Or(other.key, all.key), strategy: cmp.Or(other.strategy, all.strategy)}
				}
			}
			if all != d.directives {
				ast.AddComment(d.field, all.comment())
			}
		}
	}
}

// collect finds the fields with fixed names, in the order written.
func collect(byPath map[string][]declaration, decls []ast.Decl, path string, branches int) {
	for _, decl := range decls {
		switch decl := decl.(type) {
		case *ast.Comprehension:
			if body, ok := decl.Value.(*ast.StructLit); ok {
				collect(byPath, body.Elts, path, branches+1)
			}
		case *ast.Field:
			name, _, err := ast.LabelName(decl.Label)
			if err != nil {
				continue
			}
			fieldPath := path + "\x00" + name
			body, isStruct := decl.Value.(*ast.StructLit)
			// Comments above shorthand are the innermost field's, and count only where it is evaluated.
			if !isStruct || body.Lbrace.IsValid() {
				byPath[fieldPath] = append(byPath[fieldPath], declaration{decl, parseDirectives(ast.Comments(decl)), branches})
			}
			if isStruct {
				collect(byPath, body.Elts, fieldPath, branches)
			}
		}
	}
}
