package definitions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
)

// maxNesting stops parts that use each other in a circle.
const maxNesting = 10

// parts maps names to CUE text. A part is a top-level field whose name starts with an underscore.
//
// Parts are pasted where their names stand, not referred to. So a template reads as if written by hand,
// a part sees the names around the place of its use, and CUE evaluates nothing twice.
type parts map[string]string

// edit replaces a range of bytes.
type edit struct {
	start, end int
	text       string
}

func replace(ident *ast.Ident, text string) edit {
	return edit{ident.Pos().Offset(), ident.End().Offset(), text}
}

// applyEdits takes the edits in the order of the source.
func applyEdits(src string, edits []edit) string {
	for _, e := range slices.Backward(edits) {
		src = src[:e.start] + e.text + src[e.end:]
	}
	return src
}

// take moves the parts that src declares into p, and returns the rest of it.
func (p parts) take(filename, src string) (string, error) {
	file, err := parser.ParseFile(filename, src)
	if err != nil {
		return "", fmt.Errorf("%s: %w", filename, err)
	}
	var removals []edit
	for _, decl := range file.Decls {
		field, ok := decl.(*ast.Field)
		if !ok {
			continue
		}
		if name, ok := field.Label.(*ast.Ident); ok && strings.HasPrefix(name.Name, "_") {
			// A part runs to the end of its last line; the parser misplaces the end of "_|_".
			end := field.End().Offset()
			end += strings.IndexByte(src[end:]+"\n", '\n')
			p[name.Name] = src[field.Value.Pos().Offset():end]
			removals = append(removals, edit{start: field.Pos().Offset(), end: end})
		}
	}
	return applyEdits(src, removals), nil
}

// assemble pastes parts into a definition. One that the file declares wins over a shared one.
func (p parts) assemble(filename, src string) (string, error) {
	p = maps.Clone(p)
	src, err := p.take(filename, src)
	if err != nil {
		return "", err
	}
	for range maxNesting {
		file, err := parser.ParseFile(filename, src)
		if err != nil {
			return "", fmt.Errorf("%s, with its parts: %w", filename, err)
		}
		uses := p.usesIn(file)
		if len(uses) == 0 {
			return src, nil
		}
		src = applyEdits(src, uses)
	}
	return "", fmt.Errorf("%s: parts are nested more than %d deep", filename, maxNesting)
}

func (p parts) usesIn(file *ast.File) (uses []edit) {
	ast.Walk(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.EmbedDecl:
			// An embedded struct gives its fields alone, so that they can be referred to.
			if ident, ok := n.Expr.(*ast.Ident); ok && strings.HasPrefix(p[ident.Name], "{") {
				text := p[ident.Name]
				uses = append(uses, replace(ident, strings.TrimSpace(text[1:len(text)-1])))
				return false
			}
		case *ast.Ident:
			if text, ok := p[n.Name]; ok {
				uses = append(uses, replace(n, text))
			}
		}
		return true
	}, nil)
	return uses
}
