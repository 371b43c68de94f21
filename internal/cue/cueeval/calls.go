package cueeval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"cuelang.org/go/cue"

	"mizzen.dev/mizzen/internal/cue/traitpatch"
)

// The fields of a call.
const (
	functionField = "#do"
	providerField = "#provider"
	paramsField   = "$params"
	returnsField  = "$returns"
)

// A trait's processing field is asked for as a call of this provider and function.
const (
	ProcessingProvider = "http"
	ProcessingFunction = "processing"
	processingField    = "processing"
)

// pendingCalls is the error that ends an evaluation which needs the results of these calls, in this order. It is never empty.
type pendingCalls []Call

func (pendingCalls) Error() string { return "the template waits for a call" }

// callSearch finds the calls of one evaluation that have not been made.
type callSearch struct {
	evaluation
	trait int
	// made holds the paths of the calls that have their results.
	made map[string]bool
}

func newCallSearch(e evaluation, trait int, results []Result) callSearch {
	s := callSearch{evaluation: e, trait: trait, made: map[string]bool{}}
	for _, result := range results {
		s.made[pathKey(result.Site.Path)] = true
	}
	return s
}

// packageCalls returns the next call as pendingCalls, together with the later calls that depend on no earlier result.
func (s callSearch) packageCalls() error {
	if s.program.calls == noCalls {
		return nil
	}
	var pending pendingCalls
	for found := range callsIn(s.value) {
		if s.made[pathKey(found.path)] {
			continue
		}
		call, err := s.describe(found)
		if len(pending) > 0 && (err != nil || holdsObjects(found.path[0])) {
			break // its turn comes once the earlier ones have their results
		}
		if err != nil {
			return err
		}
		pending = append(pending, call)
		if s.program.calls != independentCalls {
			break
		}
	}
	if len(pending) == 0 {
		return nil
	}
	return pending
}

func (s callSearch) describe(found foundCall) (call Call, err error) {
	call = Call{Provider: found.provider, Function: found.function, Site: Site{Trait: s.trait, Path: found.path, Field: returnsField}}
	params := lookup(found.value, paramsField)
	name := formatPath(append(pathParts(found.path), paramsField))
	switch {
	case !params.Exists():
	case call.Provider == "cue" && call.Function == "strategyUnify":
		call.Returns, err = s.strategyUnify(params, name)
	default:
		call.Params, err = s.inputs(params, name)
	}
	return call, err
}

// inputs returns a call's parameters as JSON. It fails if they conflict or are incomplete.
func (s callSearch) inputs(v cue.Value, name string) (json.RawMessage, error) {
	if err := v.Validate(); err != nil {
		return nil, s.explainConflict(err)
	}
	data, err := traitpatch.FromValue(v).JSON()
	if err != nil {
		return nil, s.explainIncomplete(fmt.Errorf("%s: %w", name, err))
	}
	return data, nil
}

// strategyUnify is computed here because JSON would lose the patch's directives and the value's defaults.
func (s callSearch) strategyUnify(params cue.Value, name string) (json.RawMessage, error) {
	if err := params.Validate(); err != nil {
		return nil, s.explainConflict(err)
	}
	o := object{node: traitpatch.FromValue(lookup(params, "value"))}
	err := s.patch(&o, lookup(params, "patch"), traitpatch.Apply, name+".value")
	return o.Object, err
}

// processing returns pendingCalls if a trait's processing field has yet to get its output.
func (s callSearch) processing() error {
	field, path := lookup(s.value, processingField), []Label{{Name: new(processingField)}}
	if !field.Exists() || s.made[pathKey(path)] {
		return nil
	}
	request := lookup(field, "http")
	if !request.Exists() {
		return errors.Join(s.check(), plainFault("processing has no field http"))
	}
	params, err := s.inputs(request, "processing.http")
	if err != nil {
		return err
	}
	return pendingCalls{{
		Provider: ProcessingProvider, Function: ProcessingFunction, Params: params, Site: Site{Trait: s.trait, Path: path, Field: "output"},
	}}
}

// foundCall is a struct that names a function and its provider.
type foundCall struct {
	provider, function string
	value              cue.Value
	path               []Label
}

// callsIn yields the calls below v in the order in which they run: depth first, children before their parent.
// It knows nothing of how a call spells its inputs and results.
func callsIn(v cue.Value) iter.Seq[foundCall] {
	return func(yield func(foundCall) bool) { walkCalls(v, nil, yield) }
}

func walkCalls(v cue.Value, path []Label, yield func(foundCall) bool) bool {
	for _, m := range membersOf(v) {
		if len(path) == 0 && m.selector == cue.Str(contextField) {
			continue
		}
		if !walkCalls(m.value, append(path, labelOf(m.selector)), yield) {
			return false
		}
	}
	function, err := v.LookupPath(cue.MakePath(cue.Def(functionField))).String()
	if err != nil || len(path) == 0 {
		return true
	}
	provider, err := v.LookupPath(cue.MakePath(cue.Def(providerField))).String()
	return err != nil || yield(foundCall{provider: provider, function: function, value: v, path: slices.Clone(path)})
}

type member struct {
	selector cue.Selector
	value    cue.Value
	step     int64
}

// membersOf returns the fields or elements that may hold calls. Those with @step(n) come first, by ascending n.
func membersOf(v cue.Value) []member {
	v, _ = v.Default()
	var members []member
	add := func(all *cue.Iterator) {
		for all.Next() {
			// A struct with an undecided condition has no kind.
			kind := all.Value().IncompleteKind()
			if !all.Selector().IsDefinition() && (kind == cue.BottomKind || kind&(cue.StructKind|cue.ListKind) != 0) {
				members = append(members, member{all.Selector(), all.Value(), stepOf(all.Value())})
			}
		}
	}
	if items, err := v.List(); err == nil {
		add(&items)
	} else if fields, err := v.Fields(cue.Hidden(true)); err == nil {
		add(fields)
	}
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.step, b.step) })
	return members
}

func stepOf(v cue.Value) int64 {
	attribute := v.Attribute("step")
	if n, err := attribute.Int(0); err == nil {
		return n
	}
	return math.MaxInt64
}

func (a ComponentAnswer) callsSize() (size int) {
	if a.Call == nil {
		return 0
	}
	for _, call := range append([]Call{*a.Call}, a.Following...) {
		size += entryOverhead + len(call.Params) + len(call.Returns)
	}
	return size
}
