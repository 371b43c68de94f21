package cueeval

import "encoding/json"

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

// ComponentAnswer holds the objects, a failure, or the next call to make.
type ComponentAnswer struct {
	Workload json.RawMessage `json:"workload,omitempty"`
	Outputs  []Output        `json:"outputs,omitempty"`
	Failure  *Failure        `json:"failure,omitempty"`
	Call     *Call           `json:"call,omitempty"`
}

// Call is a package function that a template needs the result of.
type Call struct {
	Provider string `json:"provider"`
	Function string `json:"function"`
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
	// Field is the path of the property at fault, such as ports[0].port, if one is.
	Field string `json:"field,omitempty"`
	// Incomplete is true when nothing conflicts and a value is only missing.
	Incomplete bool `json:"incomplete,omitempty"`
	// Retryable is true when the failure may rest on what a call returned, and so may pass by itself.
	Retryable bool `json:"retryable,omitempty"`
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
