// Package cueeval evaluates the CUE of definitions: data in, data out.
//
// Requests and answers are plain values that survive a trip through JSON, and an answer depends on
// nothing but its request. So answers can be remembered, and an evaluator can live in another process.
// What a template's author or user got wrong is part of the answer; an error means that the evaluator failed.
package cueeval

import (
	"context"
	"encoding/json"
)

// Evaluator answers requests. It is safe for concurrent use. Callers must not modify an answer.
type Evaluator interface {
	// Component renders a component with all its traits.
	Component(ctx context.Context, req ComponentRequest) (ComponentAnswer, error)
	// Status runs the status snippets of one component or trait.
	Status(ctx context.Context, req StatusRequest) (StatusAnswer, error)
}

// Data is what CUE source is evaluated with.
type Data struct {
	// Parameter is a JSON object, or empty.
	Parameter json.RawMessage `json:"parameter,omitempty"`
	// Context holds the fields of "context". See Inspector for leaving out those that go unread.
	Context map[string]json.RawMessage `json:"context,omitempty"`
}

// Template is a definition's CUE, with its data.
type Template struct {
	Source string `json:"source"`
	Data
}

// ComponentRequest asks for the objects of one component.
type ComponentRequest struct {
	Component Template `json:"component"`
	// Traits run in order. The evaluator supplies their context.output and context.outputs;
	// fields given here under context.output are laid over the workload's.
	Traits []Template `json:"traits,omitempty"`
}

// NoTrait stands for the component's own template, in place of a trait's index.
const NoTrait = -1

// ComponentAnswer holds either the objects or a failure.
type ComponentAnswer struct {
	Workload json.RawMessage `json:"workload,omitempty"`
	Outputs  []Output        `json:"outputs,omitempty"`
	Failure  *Failure        `json:"failure,omitempty"`
}

// Output is one entry of a template's "outputs".
type Output struct {
	// Trait is an index into the request's traits, or NoTrait.
	Trait  int             `json:"trait"`
	Key    string          `json:"key"`
	Object json.RawMessage `json:"object"`
}

// Failure is a fault in a template or in its properties.
type Failure struct {
	// Trait is an index into the request's traits, or NoTrait.
	Trait int `json:"trait"`
	// Message is one line, such as `replicas: expected int, got "many"`.
	Message string `json:"message"`
}

// StatusRequest asks what a definition's snippets make of live objects. Any snippet may be empty.
type StatusRequest struct {
	Details      string `json:"details,omitempty"`
	HealthPolicy string `json:"healthPolicy,omitempty"`
	CustomStatus string `json:"customStatus,omitempty"`
	// Data is shared by the snippets. The evaluator supplies context.status.
	Data
}

// StatusAnswer is the verdict of the snippets.
type StatusAnswer struct {
	Healthy bool              `json:"healthy"`
	Message string            `json:"message,omitempty"`
	Details map[string]string `json:"details,omitempty"`
	// Problem says why the health policy could not be evaluated. It quotes none of the data.
	Problem string `json:"problem,omitempty"`
}
