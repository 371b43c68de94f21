package cueeval

import (
	"encoding/json"
	"time"
)

// StepRequest asks about a workflow step's template, given the results of its calls so far.
// With neither Patch nor Report, it asks for the next call.
type StepRequest struct {
	Template Template `json:"template"`
	// Fields stand beside context and parameter, for expressions to read.
	Fields  map[string]json.RawMessage `json:"fields,omitempty"`
	Results []Result                   `json:"results,omitempty"`
	// Secret is true if the data or a result may hold a value from a Secret. No failure then quotes any value.
	Secret bool `json:"secret,omitempty"`

	Patch  *StepPatch  `json:"patch,omitempty"`
	Report *StepReport `json:"report,omitempty"`
}

// StepPatch asks for an object with one of a call's inputs applied to it as a patch.
type StepPatch struct {
	Site Site `json:"site"`
	// Path leads from the call's inputs to the patch.
	Path   []string        `json:"path"`
	Object json.RawMessage `json:"object"`
}

// StepReport asks for values of the template as it stands, whether or not it has made all its calls.
type StepReport struct {
	// Expressions are CUE, and may start with imports of the standard library.
	Expressions []string `json:"expressions,omitempty"`
	// Dump asks for the whole template as text.
	Dump bool `json:"dump,omitempty"`
}

// StepAnswer holds what was asked for, or a Failure. Without a Call, the template has made all its calls.
type StepAnswer struct {
	Failure *Failure `json:"failure,omitempty"`
	Call    *Call    `json:"call,omitempty"`
	// HasPatch says that the call has an input named patch, which is left out of its Params.
	HasPatch bool `json:"hasPatch,omitempty"`
	// CPU is as in ComponentAnswer.
	CPU time.Duration `json:"cpu,omitempty"`

	Patched json.RawMessage `json:"patched,omitempty"`
	// Values has one element for each expression.
	Values []Value `json:"values,omitempty"`
	Dump   string  `json:"dump,omitempty"`
}

// Value is what an expression gave, or why it gave nothing.
type Value struct {
	JSON    json.RawMessage `json:"json,omitempty"`
	Problem string          `json:"problem,omitempty"`
}

func (a StepAnswer) size() int {
	size := ComponentAnswer{Call: a.Call, Failure: a.Failure}.size() + cap(a.Patched) + len(a.Dump)
	for _, value := range a.Values {
		size += cap(value.JSON) + len(value.Problem)
	}
	return size
}
