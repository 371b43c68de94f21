package cueeval

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"cuelang.org/go/cue"

	"mizzen.dev/mizzen/internal/cue/traitpatch"
)

// componentRun carries a component's objects from one template to the next.
type componentRun struct {
	trait    int // the template at work
	workload object
	outputs  []object
	results  []Result
	config   map[string]*bool
	// secret is true once a template has been given a value from a Secret.
	secret bool
}

// object is a rendered object, both as the next patch needs it and as JSON.
type object struct {
	Output
	node *traitpatch.Node
}

// evaluation is one template with its data filled in.
type evaluation struct {
	program   *program
	parameter json.RawMessage
	value     cue.Value
}

func (r *componentRun) answer(c *compiler, req ComponentRequest) ComponentAnswer {
	r.results = req.Results
	if err := r.runComponent(c.compile(req.Component.Source, req.Component.Dialect), req.Component.Data, req.Switchable); err != nil {
		return r.failed(err)
	}
	for i, trait := range req.Traits {
		r.trait = i
		if err := r.runTrait(c.compile(trait.Source, trait.Dialect), trait.Data); err != nil {
			return r.failed(err)
		}
	}
	answer := ComponentAnswer{Workload: r.workload.Object, Config: r.config}
	for _, o := range r.outputs {
		answer.Outputs = append(answer.Outputs, o.Output)
	}
	return answer
}

// failed is the answer of an evaluation that has stopped early, at an error or because it needs the result of a call.
func (r *componentRun) failed(err error) ComponentAnswer {
	if calls, ok := errors.AsType[pendingCalls](err); ok {
		return ComponentAnswer{Call: &calls[0], Following: calls[1:]}
	}
	return ComponentAnswer{Failure: failureOf(err, r.trait, r.secret)}
}

func (r *componentRun) runComponent(p *program, data Data, switchable bool) error {
	e, err := r.evaluateTemplate(p, data)
	if err != nil {
		return err
	}
	if switchable {
		if off, err := e.isSwitchedOff(); off || err != nil {
			return err
		}
		r.config = e.config()
	}
	output := lookup(e.value, "output")
	if !output.Exists() {
		return e.explainIncomplete(plainFault("the definition's template has no output"))
	}
	if err := e.setObject(&r.workload, traitpatch.FromValue(output), "output"); err != nil {
		return err
	}
	return r.addOutputs(e)
}

func (r *componentRun) runTrait(p *program, data Data) (err error) {
	data.Context, err = r.traitContext(p.usage.Context, data.Context)
	if err != nil {
		return err
	}
	e, err := r.evaluateTemplate(p, data)
	if err != nil {
		return err
	}
	if err := r.addOutputs(e); err != nil {
		return err
	}
	if patch := lookup(e.value, "patch"); patch.Exists() {
		if err := e.patch(&r.workload, patch, traitpatch.Apply, "output"); err != nil {
			return err
		}
	}
	patches := lookup(e.value, "patchOutputs")
	if !patches.Exists() {
		return nil
	}
	for i, o := range r.outputs {
		if patch := lookup(patches, o.Key); patch.Exists() {
			if err := e.patch(&r.outputs[i], patch, traitpatch.Merge, "outputs."+o.Key); err != nil {
				return err
			}
		}
	}
	return nil
}

// traitContext adds to the given context what the trait reads of the objects so far.
func (r *componentRun) traitContext(reads *Reads, given map[string]json.RawMessage) (map[string]json.RawMessage, error) {
	context := make(map[string]json.RawMessage, len(given)+2)
	maps.Copy(context, given)
	if output := reads.Field("output").Select(r.workload.Object); output != nil {
		var err error
		context["output"], err = overlay(output, given["output"])
		if err != nil {
			return nil, fmt.Errorf("context.output: %w", err)
		}
	}
	reads = reads.Field("outputs")
	if reads != nil && len(r.outputs) > 0 {
		objects := map[string]json.RawMessage{}
		for _, o := range r.outputs {
			objects[o.Key] = o.Object
		}
		context["outputs"] = Object(reads.SelectFields(objects))
	}
	return context, nil
}

// overlay replaces fields of one JSON object by those of another.
func overlay(under, over json.RawMessage) (json.RawMessage, error) {
	if len(over) == 0 {
		return under, nil
	}
	var fields map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(under, &fields), json.Unmarshal(over, &fields)); err != nil {
		return nil, err
	}
	return Object(fields), nil
}

func (r *componentRun) addOutputs(e evaluation) error {
	outputs := lookup(e.value, "outputs")
	if !outputs.Exists() {
		return nil
	}
	fields, err := outputs.Fields()
	if err != nil {
		return templateFault(err)
	}
	for fields.Next() {
		o := object{Output: Output{Trait: r.trait, Key: fields.Selector().Unquoted()}}
		if err := e.setObject(&o, traitpatch.FromValue(fields.Value()), "outputs."+o.Key); err != nil {
			return err
		}
		r.outputs = append(r.outputs, o)
	}
	return nil
}

// evaluateTemplate returns a template's value once it has all its results and no conflict.
func (r *componentRun) evaluateTemplate(p *program, data Data) (evaluation, error) {
	v, err := p.evaluate(data)
	if err != nil {
		f := asFault(err)
		f.redacted = f.message // compiling sees no data
		return evaluation{}, f
	}
	e := evaluation{program: p, parameter: data.Parameter, value: v}
	if p.calls != noCalls || r.trait != NoTrait && lookup(v, processingField).Exists() {
		if err := r.resolveCalls(&e); err != nil {
			return e, err
		}
	}
	return e, e.check()
}

// resolveCalls gives the template the results so far. It returns pendingCalls if it needs more.
func (r *componentRun) resolveCalls(e *evaluation) error {
	if lookup(e.value, parameterField).Validate() != nil {
		return e.check() // a call may have effects, and should have none for properties that are wrong
	}
	results := slices.DeleteFunc(slices.Clone(r.results), func(result Result) bool { return result.Site.Trait != r.trait })
	r.secret = r.secret || slices.ContainsFunc(results, func(result Result) bool { return result.Secret })
	var err error
	e.value, err = withResults(e.value, results)
	if err != nil {
		return err
	}
	search := newCallSearch(*e, r.trait, results)
	if err := search.packageCalls(); err != nil || r.trait == NoTrait {
		return err
	}
	return search.processing()
}

// check fails on a conflict anywhere, and on the template's own errs.
func (e evaluation) check() error {
	var faults []*fault
	var messages []string
	if errs := lookup(e.value, "errs"); errs.Exists() && errs.Decode(&messages) == nil {
		for _, message := range messages {
			faults = append(faults, e.explainErrsEntry(message))
		}
	}
	if err := e.value.Validate(); err != nil {
		faults = append(faults, e.explainConflict(err))
	}
	return joinFaults(faults)
}

// setObject makes node the content of o, if it is a complete object.
func (e evaluation) setObject(o *object, node *traitpatch.Node, name string) error {
	data, err := node.JSON()
	if err != nil {
		return e.explainIncomplete(fmt.Errorf("%s: %w", name, err))
	}
	if data[0] != '{' {
		return fmt.Errorf("%s: expected an object, got %s", name, abbreviate(string(data)))
	}
	o.node, o.Object = node, data
	return nil
}

func (e evaluation) patch(
	o *object, patch cue.Value, apply func(*traitpatch.Node, cue.Value) (*traitpatch.Node, error), name string,
) error {
	node, err := apply(o.node, patch)
	if err == nil {
		return e.setObject(o, node, name)
	}
	err = fmt.Errorf("cannot patch %s: %w", name, err)
	if _, incomplete := errors.AsType[*traitpatch.IncompleteError](err); incomplete {
		return e.explainIncomplete(err)
	}
	return err
}
