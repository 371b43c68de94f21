package cueeval

import (
	"encoding/json"
	"errors"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/format"

	"mizzen.dev/mizzen/internal/cue/cuecompat"
	"mizzen.dev/mizzen/internal/cue/traitpatch"
)

func (e evaluation) report(req StepReport, secret bool) (answer StepAnswer) {
	for _, text := range req.Expressions {
		var value Value
		var err error
		value.JSON, err = e.expression(text)
		if err != nil {
			value.Problem = oneLine(err.Error())
			if secret {
				value.Problem = "it has no value" + withheld
			}
		}
		answer.Values = append(answer.Values, value)
	}
	if req.Dump {
		text, err := format.Node(e.value.Syntax(cue.Final(), cue.ErrorsAsValues(true), cue.Definitions(true), cue.Hidden(true)))
		answer.Dump = string(text)
		if err != nil {
			answer.Dump = "// " + oneLine(err.Error())
		}
	}
	return answer
}

// expression also reads text as a dotted path, whose names need not be identifiers: outputs.my-service.spec.
func (e evaluation) expression(text string) (json.RawMessage, error) {
	data, err := e.script(text)
	if err == nil {
		return data, nil
	}
	if holds, known := e.logic(text); known {
		return json.Marshal(holds)
	}
	v := e.value
	for name := range strings.SplitSeq(strings.TrimSpace(text), ".") {
		v = lookup(v, name)
	}
	if v.Exists() && v.Validate() == nil {
		if data, pathErr := traitpatch.FromValue(v).JSON(); pathErr == nil {
			return data, nil
		}
	}
	return nil, err
}

func (e evaluation) script(text string) (json.RawMessage, error) {
	file, err := cuecompat.Parse("expression", text)
	if err != nil {
		return nil, errors.New("syntax error: " + message(cueerrors.Errors(err)[0]))
	}
	if len(file.Decls) == len(file.Preamble()) {
		return nil, errors.New("the expression is empty")
	}
	const result = "mizzen-result"
	body := &ast.StructLit{Elts: file.Decls[len(file.Preamble()):]}
	file.Decls = append(file.Decls[:len(file.Preamble()):len(file.Preamble())], &ast.Field{Label: ast.NewString(result), Value: body})
	built := e.value.Context().BuildFile(file, cue.Scope(e.value), cue.InferBuiltins(true)) //nolint:staticcheck // Scope accepts no other context.
	v := lookup(built, result)
	if !v.Exists() {
		v = built
	}
	if err := v.Validate(cue.Concrete(true)); err != nil {
		return nil, errors.New(message(causes(err)[0]))
	}
	return traitpatch.FromValue(v).JSON()
}
