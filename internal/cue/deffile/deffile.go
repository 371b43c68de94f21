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
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/token"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/cue/cuecompat"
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

// layout is the top level of a file. As anywhere in CUE, a field may be written in several pieces.
type layout struct {
	header, template []*ast.Field
	// helpers are the hidden fields and #definitions, which only the header sees.
	helpers []*ast.Field
}

func (f file) definition() (*unstructured.Unstructured, error) {
	l, err := f.split()
	if err != nil {
		return nil, err
	}
	template, err := f.standalone(l.template...)
	if err != nil {
		return nil, errorAt(l.template[0], "template: %v", err)
	}
	name := labelOf(l.header[0])
	h, err := f.readHeader(l)
	if err != nil {
		return nil, errorAt(nearest(l.header, cueerrors.Path(err)), "%s: %s", name, strings.TrimPrefix(err.Error(), "cue: marshal error: "))
	}
	obj, err := h.object(name, template)
	if err != nil {
		return nil, errorAt(l.header[0], "%v", err)
	}
	return obj, nil
}

// nearest returns the deepest field of the header on a path.
func nearest(header []*ast.Field, path []string) *ast.Field {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if fields := fieldsAt(header, path...); len(fields) > 0 {
			return fields[len(fields)-1]
		}
	}
	return header[0]
}

func (f file) split() (l layout, err error) {
	for _, decl := range f.syntax.Decls {
		switch decl := decl.(type) {
		case *ast.Package, *ast.ImportDecl, *ast.CommentGroup, *ast.Attribute:
		case *ast.Field:
			switch name, isIdent, _ := ast.LabelName(decl.Label); {
			case name == "template":
				l.template = append(l.template, decl)
			case isIdent && strings.IndexAny(name, "_#") == 0:
				l.helpers = append(l.helpers, decl)
			case len(l.header) > 0 && name != labelOf(l.header[0]):
				return l, errorAt(decl, "found %q after %q; a file has one header and one template", name, labelOf(l.header[0]))
			default:
				l.header = append(l.header, decl)
			}
		default:
			return l, errorAt(decl, "only imports, the header and the template may stand at the top level")
		}
	}
	if len(l.header) == 0 || labelOf(l.header[0]) == "" {
		return l, errors.New("there is no header, a field named after the definition")
	}
	if len(l.template) == 0 {
		return l, errors.New("there is no template field")
	}
	return l, nil
}

// standalone turns the structs of fields into a file of their own, with the imports that they use. It works
// on the text, since comments carry patch directives and usage texts and must stay where they are.
func (f file) standalone(fields ...*ast.Field) (string, error) {
	text := f.importsOf(fields) + "\n"
	for _, field := range fields {
		s, ok := field.Value.(*ast.StructLit)
		if !ok {
			return "", errors.New("expected a struct")
		}
		start, end := f.offset(s.Pos()), f.offset(s.End())
		if s.Lbrace.IsValid() {
			start, end = start+1, end-1
		} else {
			// Shorthand runs to the end of its line; the parser misplaces the end of "_|_".
			rest, _, _ := bytes.Cut(f.src[end:], []byte("\n"))
			end += len(rest)
		}
		text += string(f.src[start:end]) + "\n"
	}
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

// offset returns where a position is in f.src. cuecompat.Parse keeps the numbers of lines, but adds a byte to each that closes
// a string in the old way. So this counts back from the end of the line.
func (f file) offset(pos token.Pos) int {
	parsed := pos.File()
	if parsed == nil || parsed.Size() == len(f.src) {
		return pos.Offset()
	}
	starts := parsed.Lines()
	line, _ := slices.BinarySearch(starts, pos.Offset()+1)
	if line == len(starts) {
		return pos.Offset() - (parsed.Size() - len(f.src))
	}
	end := len(bytes.Join(bytes.SplitAfterN(f.src, []byte("\n"), line+1)[:line], nil))
	return end - (starts[line] - pos.Offset())
}

// importsOf returns a line for each of the file's imports that the fields use. CUE refuses unused ones.
func (f file) importsOf(fields []*ast.Field) string {
	var text strings.Builder
	for _, spec := range f.specsUsedBy(fields) {
		fmt.Fprintf(&text, "import %s\n", f.src[f.offset(spec.Pos()):f.offset(spec.End())])
	}
	return text.String()
}

func (f file) specsUsedBy(fields []*ast.Field) (specs []*ast.ImportSpec) {
	used := map[ast.Node]bool{}
	for _, field := range fields {
		ast.Walk(field.Value, nil, func(n ast.Node) {
			if ident, ok := n.(*ast.Ident); ok {
				used[ident.Node] = true
			}
		})
	}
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
