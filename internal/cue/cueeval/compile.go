package cueeval

import (
	"encoding/json"
	"fmt"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"

	"mizzen.dev/mizzen/internal/cue/cuecompat"
	"mizzen.dev/mizzen/internal/cue/traitpatch"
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

// compiler keeps programs by their source and dialect. Its programs serve one goroutine at a time.
type compiler struct {
	programs *lru[programKey, *program]
}

type programKey struct {
	source       string
	strictSyntax bool
	step         bool
	// packages is their JSON, or empty if there are none.
	packages string
}

func newCompiler() *compiler {
	return &compiler{programs: newLRU[programKey, *program](compiledSourceBytes)}
}

// program is source that is compiled and waits for its data.
type program struct {
	source string
	value  cue.Value
	usage  Usage
	// referenced is what the source reads of parameter by that name.
	referenced *Reads
	calls      callPattern
	err        error
}

func (c *compiler) compile(source string, d Dialect) *program {
	key := programKey{source: source, strictSyntax: d.StrictSyntax, step: d.Step}
	if len(d.Packages) > 0 {
		encoded, _ := json.Marshal(d.Packages) // strings always encode
		key.packages = string(encoded)
	}
	p, ok := c.programs.get(key)
	if !ok {
		p = newProgram(source, d)
		// Even the largest template is kept, so that its components do not each compile it.
		c.programs.add(key, p, min(len(source)+len(key.packages), compiledSourceBytes/2))
	}
	return p
}

func newProgram(source string, d Dialect) *program {
	file, err := parse(source)
	if err != nil {
		return &program{err: err}
	}
	p := &program{
		source: source, usage: usageOf(file), referenced: referencesIn(file).Field(parameterField), calls: callPatternOf(file, d),
	}
	// The parser binds names, so it has to see the data fields, which a template need not declare.
	file, err = parse(source + "\n\n" + contextField + ": _\n" + parameterField + ": _\n")
	if err != nil {
		return &program{err: err}
	}
	traitpatch.LiftDirectives(file)
	p.value, p.err = d.build(file)
	return p
}

func parse(source string) (*ast.File, error) {
	file, err := cuecompat.Parse(sourceName, source)
	if err != nil {
		return nil, fmt.Errorf("syntax error: %s", describe(cueerrors.Errors(err)[0]))
	}
	return file, nil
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
