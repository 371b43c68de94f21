package deffile

import (
	"cuelang.org/go/cue/ast"

	"mizzen.dev/mizzen/internal/cue/cuecompat"
)

// SourceLine returns the line of src behind a line of the template that Parse made of it.
// For a line that holds no name or value, such as 0, it is the line of the template field. It is 0 if Parse fails.
func SourceLine(src []byte, templateLine int) int {
	syntax, err := cuecompat.Parse("", string(src))
	if err != nil {
		return 0
	}
	f := file{src: src, syntax: syntax}
	l, err := f.split()
	if err != nil {
		return 0
	}
	text, err := f.standalone(l.template...)
	if err != nil {
		return 0
	}
	template, err := cuecompat.Parse("", text)
	if err != nil {
		return 0
	}
	// Formatting moves lines, but keeps the order of names and values.
	var original []int
	for _, spec := range f.specsUsedBy(l.template) {
		original = append(original, linesOfLeaves(spec)...)
	}
	for _, piece := range l.template {
		original = append(original, linesOfLeaves(piece.Value)...)
	}
	for i, line := range linesOfLeaves(template) {
		if line == templateLine && i < len(original) {
			return original[i]
		}
	}
	return l.template[0].Pos().Line()
}

// HeaderLine returns the line of a field of the header, such as attributes.stage, or of the nearest one above it.
// It is 0 if Parse fails.
func HeaderLine(src []byte, path ...string) int {
	syntax, err := cuecompat.Parse("", string(src))
	if err != nil {
		return 0
	}
	l, err := file{src: src, syntax: syntax}.split()
	if err != nil {
		return 0
	}
	return nearest(l.header, path).Pos().Line()
}

func linesOfLeaves(root ast.Node) (lines []int) {
	ast.Walk(root, nil, func(n ast.Node) {
		switch n.(type) {
		case *ast.Ident, *ast.BasicLit, *ast.BottomLit:
			lines = append(lines, n.Pos().Line())
		}
	})
	return lines
}
