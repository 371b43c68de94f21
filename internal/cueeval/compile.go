package cueeval

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"

	"mizzen.dev/mizzen/internal/traitpatch"
)

// The two fields that carry data into CUE.
const (
	contextField   = "context"
	parameterField = "parameter"
)

// compiledSourceBytes bounds one compiler's cache. A program takes some hundred times its source.
const compiledSourceBytes = 512 << 10

// sourceName is the file name in the positions of errors.
const sourceName = "template"

// compiler keeps programs by their source. Its programs serve one goroutine at a time.
type compiler struct {
	programs *lru[string, *program]
}

func newCompiler() *compiler {
	return &compiler{programs: newLRU[string, *program](compiledSourceBytes)}
}

// program is source that is compiled and waits for its data.
type program struct {
	value cue.Value
	usage Usage
	// referenced is what the source reads of parameter by that name.
	referenced *Reads
	err        error
}

func (c *compiler) compile(source string) *program {
	p, ok := c.programs.get(source)
	if !ok {
		p = newProgram(source)
		// Even the largest template is kept, so that its components do not each compile it.
		c.programs.add(source, p, min(len(source), compiledSourceBytes/2))
	}
	return p
}

func newProgram(source string) *program {
	file, err := parse(source)
	if err != nil {
		return &program{err: err}
	}
	if err := refuseCalls(file); err != nil {
		return &program{err: err}
	}
	p := &program{usage: usageOf(file), referenced: referencesIn(file).Field(parameterField)}
	// The parser binds names, so it has to see the data fields, which a template need not declare.
	if file, err = parse(source + "\n\n" + contextField + ": _\n" + parameterField + ": _\n"); err != nil {
		return &program{err: err}
	}
	traitpatch.LiftDirectives(file)
	// A context never forgets a file, so each program has its own and is freed with it.
	p.value = cuecontext.New().BuildFile(file)
	if err := p.value.Err(); err != nil && p.value.BuildInstance() == nil {
		p.err = errors.New(describeError(err))
	}
	return p
}

func parse(source string) (*ast.File, error) {
	file, err := parser.ParseFile(sourceName, source, parser.ParseComments)
	if err != nil {
		return nil, fmt.Errorf("syntax error: %s", describe(cueerrors.Errors(err)[0]))
	}
	return file, nil
}

// refuseCalls rejects source that expects the controller to call something for it.
func refuseCalls(file *ast.File) (err error) {
	ast.Walk(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportSpec:
			if path, _ := literal.Unquote(n.Path.Value); strings.HasPrefix(path, "vela/") {
				err = fmt.Errorf("the definition imports %q, and vela packages are not supported", path)
			}
		case *ast.Field:
			if label, ok := n.Label.(*ast.Ident); ok && label.Name == "#do" {
				err = errors.New("the definition calls a function with #do, which is not supported")
			}
		}
		return err == nil
	}, nil)
	return err
}

// evaluate fills in the data. The value may hold errors of its own.
func (p *program) evaluate(data Data) (cue.Value, error) {
	if p.err != nil {
		return cue.Value{}, p.err
	}
	if len(data.Parameter) == 0 {
		data.Parameter = json.RawMessage("{}")
	}
	node, err := traitpatch.FromJSON(Object(map[string]json.RawMessage{
		contextField:   Object(data.Context),
		parameterField: data.Parameter,
	}))
	if err != nil {
		return cue.Value{}, err
	}
	return node.UnifyWith(p.value, sourceName), nil
}

func lookup(v cue.Value, name string) cue.Value {
	return v.LookupPath(cue.MakePath(cue.Str(name)))
}
