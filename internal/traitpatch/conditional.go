package traitpatch

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
)

// LiftDirectives prepares a template's syntax, before it is compiled, so that a directive inside an
// "if" or "for" also governs the other declarations of its field in that struct, taken or not.
// The CUE that vela-core uses reads comments so, and definitions that state a directive in only
// one of several branches depend on it.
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
	field       *ast.Field
	directives  []*ast.CommentGroup
	conditional bool
}

func liftWithin(decls []ast.Decl) {
	byPath := map[string][]declaration{}
	collect(byPath, decls, "", declaration{})
	for _, same := range byPath {
		var lifted []*ast.CommentGroup
		for _, d := range same {
			if d.conditional && lifted == nil {
				lifted = d.directives
			}
		}
		for _, d := range same {
			if d.directives == nil && lifted != nil {
				ast.SetComments(d.field, slices.Concat(ast.Comments(d.field), lifted))
			}
		}
	}
}

// collect finds the fields with fixed names. outer holds what the enclosing syntax passes down.
func collect(byPath map[string][]declaration, decls []ast.Decl, path string, outer declaration) {
	for _, decl := range decls {
		switch decl := decl.(type) {
		case *ast.Comprehension:
			if body, ok := decl.Value.(*ast.StructLit); ok {
				collect(byPath, body.Elts, path, declaration{conditional: true})
			}
		case *ast.Field:
			name, _, err := ast.LabelName(decl.Label)
			if err != nil {
				continue
			}
			d := declaration{decl, slices.Concat(outer.directives, directiveComments(decl)), outer.conditional}
			fieldPath := path + "\x00" + name
			body, isStruct := decl.Value.(*ast.StructLit)
			if !isStruct || body.Lbrace.IsValid() {
				// This is not shorthand, so the comments above end here.
				byPath[fieldPath] = append(byPath[fieldPath], d)
				d.directives = nil
			}
			if isStruct {
				collect(byPath, body.Elts, fieldPath, d)
			}
		}
	}
}

func directiveComments(f *ast.Field) (groups []*ast.CommentGroup) {
	for _, group := range ast.Comments(f) {
		if group.Doc && strings.Contains(group.Text(), "+patch") {
			groups = append(groups, group)
		}
	}
	return groups
}
