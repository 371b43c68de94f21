package cueeval

import (
	"encoding/json"
	"fmt"
	"slices"

	"cuelang.org/go/cue"

	"mizzen.dev/mizzen/internal/cue/traitpatch"
)

const patchField = "patch"

// isFlat reports whether a provider's calls have their inputs and results side by side, without $params and $returns.
func isFlat(provider string) bool { return provider == "op" || provider == "ql" }

func answerStep(c *compiler, req StepRequest) StepAnswer {
	req.Template.Step = true
	var answer StepAnswer
	e, err := evaluateStep(c.compile(req.Template.Source, req.Template.Dialect), req)
	switch {
	case err != nil:
	case req.Patch != nil:
		answer.Patched, err = e.patchWith(*req.Patch)
	case req.Report != nil:
		answer = e.report(*req.Report, req.Secret)
	default:
		answer, err = e.nextStepCall(req.Results)
	}
	if err != nil {
		return StepAnswer{Failure: failureOf(err, NoTrait, req.Secret)}
	}
	return answer
}

func evaluateStep(p *program, req StepRequest) (e evaluation, err error) {
	e = evaluation{program: p, parameter: req.Template.Parameter}
	e.value, err = p.evaluate(req.Template.Data)
	if err != nil {
		f := asFault(err)
		f.redacted = f.message // compiling sees no data
		return e, f
	}
	if len(req.Fields) > 0 {
		fields, err := traitpatch.FromJSON(Object(req.Fields))
		if err != nil {
			return e, err
		}
		e.value = fields.UnifyWith(e.value, sourceName)
	}
	// A call that gave nothing may have no field to take it.
	e.value, err = withResults(e.value, slices.DeleteFunc(slices.Clone(req.Results), func(r Result) bool { return len(r.Value) == 0 }))
	return e, err
}

func (e evaluation) nextStepCall(results []Result) (answer StepAnswer, err error) {
	if bad := lookup(e.value, parameterField).Validate(); bad != nil {
		return answer, e.explainConflict(bad) // a call has effects, and should have none for properties that are wrong
	}
	search := newCallSearch(e, NoTrait, results)
	for found := range callsIn(e.value) {
		if search.made[pathKey(found.path)] {
			continue
		}
		answer.Call = &Call{Provider: found.provider, Function: found.function, Site: Site{Trait: NoTrait, Path: found.path}}
		if !isFlat(found.provider) {
			answer.Call.Site.Field = returnsField
		}
		answer.Call.Params, answer.HasPatch, err = search.stepInputs(found)
		return answer, err
	}
	// A conflict or an undecided condition can hide a call, and the step must not succeed without it.
	if err := e.value.Validate(); err != nil {
		return answer, e.explainConflict(err)
	}
	if err := e.value.Err(); err != nil {
		f := e.explainIncomplete(templateFault(err))
		f.incomplete = true
		return answer, f
	}
	return answer, nil
}

// stepInputs leaves out the patch, whose directives JSON would lose.
func (s callSearch) stepInputs(found foundCall) (params json.RawMessage, hasPatch bool, err error) {
	inputs, name := found.value, formatPath(pathParts(found.path))
	if !isFlat(found.provider) {
		inputs, name = lookup(inputs, paramsField), name+"."+paramsField
		if !inputs.Exists() {
			return nil, false, nil
		}
	}
	if !lookup(inputs, patchField).Exists() {
		params, err = s.inputs(inputs, name)
		return params, false, err
	}
	if err := inputs.Validate(); err != nil {
		return nil, true, s.explainConflict(err)
	}
	all, err := inputs.Fields()
	if err != nil {
		return nil, true, templateFault(err)
	}
	fields := map[string]json.RawMessage{}
	for all.Next() {
		if field := all.Selector().Unquoted(); field != patchField {
			fields[field], err = s.inputs(all.Value(), name+"."+field)
			if err != nil {
				return nil, true, err
			}
		}
	}
	return Object(fields), true, nil
}

func (e evaluation) patchWith(req StepPatch) (json.RawMessage, error) {
	var path []cue.Selector
	for _, label := range req.Site.Path {
		path = append(path, label.selector())
	}
	if req.Site.Field != "" {
		path = append(path, cue.Str(paramsField))
	}
	for _, name := range req.Path {
		path = append(path, cue.Str(name))
	}
	patch := e.value.LookupPath(cue.MakePath(path...))
	if !patch.Exists() {
		return req.Object, nil
	}
	node, err := traitpatch.FromJSON(req.Object)
	if err != nil {
		return nil, fmt.Errorf("reading the object to patch: %w", err)
	}
	o := object{node: node}
	err = e.patch(&o, patch, traitpatch.Merge, "the object")
	return o.Object, err
}

func crashedStep(panicked any, secret bool) StepAnswer {
	return StepAnswer{Failure: failureOf(fmt.Errorf("CUE crashed on this template: %v", panicked), NoTrait, secret)}
}
