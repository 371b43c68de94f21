// Package deffile reads a definition from a .cue file in KubeVela's layout:
//
//	import "strings"
//
//	name: {
//		type:        "component" // or trait, policy, workflow-step, workload
//		description: "..."
//		labels: {}
//		annotations: {}
//		attributes: {} // the definition's spec
//	}
//	template: {
//		output: {}
//		parameter: {}
//	}
package deffile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/format"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/cuecompat"
)

// Error is a fault in a definition file.
type Error struct {
	File string
	// Line is 0 where the whole file is at fault.
	Line    int
	Problem string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Problem
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Problem)
}

func errorAt(node ast.Node, format string, args ...any) error {
	return &Error{Line: node.Pos().Line(), Problem: fmt.Sprintf(format, args...)}
}

// Parse returns the definition that src describes, with no namespace. Its error is an *Error.
// It evaluates the header, and sets no limit on the work that this takes.
func Parse(filename string, src []byte) (*unstructured.Unstructured, error) {
	syntax, err := cuecompat.Parse(filename, string(src))
	if err != nil {
		first := cueerrors.Errors(err)[0]
		return nil, &Error{File: filename, Line: first.Position().Line(), Problem: first.Error()}
	}
	obj, err := file{src: src, syntax: syntax}.definition()
	if err == nil {
		return obj, nil
	}
	placed, ok := errors.AsType[*Error](err)
	if !ok {
		placed = &Error{Problem: err.Error()}
	}
	placed.File = filename
	return nil, placed
}

type file struct {
	src    []byte
	syntax *ast.File
}

func (f file) definition() (*unstructured.Unstructured, error) {
	headerField, templateField, err := f.split()
	if err != nil {
		return nil, err
	}
	template, err := f.standalone(templateField.Value)
	if err != nil {
		return nil, errorAt(templateField, "template: %v", err)
	}
	h, err := f.readHeader(headerField.Value)
	if err != nil {
		return nil, errorAt(blame(headerField, err), "%s: %v", labelOf(headerField), err)
	}
	obj, err := h.object(labelOf(headerField), template)
	if err != nil {
		return nil, errorAt(headerField, "%v", err)
	}
	return obj, nil
}

// blame returns the deepest field of the header on the path of an error.
func blame(header *ast.Field, err error) *ast.Field {
	for path := cueerrors.Path(err); len(path) > 0; path = path[:len(path)-1] {
		if fields := fieldsAt(header.Value, path...); len(fields) > 0 {
			return fields[len(fields)-1]
		}
	}
	return header
}

func (f file) split() (header, template *ast.Field, err error) {
	for _, decl := range f.syntax.Decls {
		switch decl := decl.(type) {
		case *ast.Package, *ast.ImportDecl, *ast.CommentGroup, *ast.Attribute:
		case *ast.Field:
			slot := &header
			if labelOf(decl) == "template" {
				slot = &template
			}
			if *slot != nil {
				return nil, nil, errorAt(decl, "found %q after %q; a file has one header and one template", labelOf(decl), labelOf(*slot))
			}
			*slot = decl
		default:
			return nil, nil, errorAt(decl, "only imports, the header and the template may stand at the top level")
		}
	}
	if header == nil || labelOf(header) == "" {
		return nil, nil, errors.New("there is no header, a field named after the definition")
	}
	if template == nil {
		return nil, nil, errors.New("there is no template field")
	}
	return header, template, nil
}

// standalone turns a struct into a file of its own, with the imports that it uses. It works on the
// text, since comments carry patch directives and usage texts and must stay where they are.
func (f file) standalone(x ast.Expr) (string, error) {
	s, ok := x.(*ast.StructLit)
	if !ok {
		return "", errors.New("expected a struct")
	}
	start, end := s.Pos().Offset(), s.End().Offset()
	if s.Lbrace.IsValid() {
		start, end = start+1, end-1
	} else {
		// Shorthand runs to the end of its line; the parser misplaces the end of "_|_".
		rest, _, _ := bytes.Cut(f.src[end:], []byte("\n"))
		end += len(rest)
	}
	text := fmt.Sprintf("%s\n%s\n", f.importsOf(s), f.src[start:end])
	// Without tabs, YAML can show the text as a block. But the formatter would also replace those
	// that are part of a multi-line string.
	var options []format.Option
	if !strings.Contains(text, `"""`) && !strings.Contains(text, "'''") {
		options = []format.Option{format.UseSpaces(2), format.TabIndent(false)}
	}
	formatted, err := format.Source([]byte(text), options...)
	if err != nil {
		// The formatter refuses names that have since become keywords.
		formatted = []byte(text)
		_, err = cuecompat.Parse("", text)
	}
	return strings.TrimLeft(string(formatted), "\n"), err
}

// importsOf returns a line for each of the file's imports that x uses. CUE refuses unused ones.
func (f file) importsOf(x ast.Expr) string {
	var text strings.Builder
	for _, spec := range f.specsUsedBy(x) {
		fmt.Fprintf(&text, "import %s\n", f.src[spec.Pos().Offset():spec.End().Offset()])
	}
	return text.String()
}

func (f file) specsUsedBy(x ast.Expr) (specs []*ast.ImportSpec) {
	used := map[ast.Node]bool{}
	ast.Walk(x, nil, func(n ast.Node) {
		if ident, ok := n.(*ast.Ident); ok {
			used[ident.Node] = true
		}
	})
	for spec := range f.syntax.ImportSpecs() {
		if used[spec] {
			specs = append(specs, spec)
		}
	}
	return specs
}

func labelOf(f *ast.Field) string {
	name, _, _ := ast.LabelName(f.Label)
	return name
}
