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
	"cuelang.org/go/cue/parser"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Parse returns the definition that src describes, with no namespace. Its errors start with filename.
func Parse(filename string, src []byte) (*unstructured.Unstructured, error) {
	syntax, err := parser.ParseFile(filename, src, parser.ParseComments)
	if err != nil {
		first := cueerrors.Errors(err)[0]
		return nil, fmt.Errorf("%s:%d: %w", filename, first.Position().Line(), first)
	}
	obj, err := file{src: src, syntax: syntax}.definition()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filename, err)
	}
	return obj, nil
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
		return nil, fmt.Errorf("template: %w", err)
	}
	h, err := f.readHeader(headerField.Value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", labelOf(headerField), err)
	}
	return h.object(labelOf(headerField), template)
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
				return nil, nil, fmt.Errorf("line %d: found %q after %q; a file has one header and one template",
					decl.Pos().Line(), labelOf(decl), labelOf(*slot))
			}
			*slot = decl
		default:
			return nil, nil, fmt.Errorf("line %d: only imports, the header and the template may stand at the top level", decl.Pos().Line())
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
		return "", fmt.Errorf("line %d: expected a struct", x.Pos().Line())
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
	return strings.TrimLeft(string(formatted), "\n"), err
}

// importsOf returns a line for each of the file's imports that x uses. CUE refuses unused ones.
func (f file) importsOf(x ast.Expr) string {
	used := map[ast.Node]bool{}
	ast.Walk(x, nil, func(n ast.Node) {
		if ident, ok := n.(*ast.Ident); ok {
			used[ident.Node] = true
		}
	})
	var text strings.Builder
	for spec := range f.syntax.ImportSpecs() {
		if used[spec] {
			fmt.Fprintf(&text, "import %s\n", f.src[spec.Pos().Offset():spec.End().Offset()])
		}
	}
	return text.String()
}

func labelOf(f *ast.Field) string {
	name, _, _ := ast.LabelName(f.Label)
	return name
}
