package cueeval

import (
	"encoding/json"
	"time"
)

// Data is what CUE source is evaluated with.
type Data struct {
	// Parameter is a JSON object, or empty.
	Parameter json.RawMessage `json:"parameter,omitempty"`
	// Context holds the fields of "context". See Inspector for leaving out those that go unread.
	Context map[string]json.RawMessage `json:"context,omitempty"`
}

// Dialect is all that compiling depends on, beside the source. Its zero value suits most templates.
type Dialect struct {
	// StrictSyntax refuses what only older versions of CUE accept.
	StrictSyntax bool `json:"strictSyntax,omitempty"`
	// Step selects the built-in packages of workflow steps, which differ from those of other templates.
	Step bool `json:"step,omitempty"`
	// Packages are those that the source imports, directly or not. The built-in ones need no mention.
	Packages []Package `json:"packages,omitempty"`
}

// Package is CUE that a user offers for import.
type Package struct {
	Path string `json:"path"`
	// Files maps names to source.
	Files map[string]string `json:"files"`
}

// Template is a definition's CUE, with its data.
type Template struct {
	Source string `json:"source"`
	Dialect
	Data
}

// ComponentRequest asks for the objects of one component.
type ComponentRequest struct {
	Component Template `json:"component"`
	// Traits run in order. The evaluator supplies their context.output and context.outputs;
	// fields given here under context.output are laid over the workload's.
	Traits []Template `json:"traits,omitempty"`
	// Results are those of the calls that earlier answers asked for.
	Results []Result `json:"results,omitempty"`
	// Switchable lets the template turn itself off with enabled: false. The answer then has no objects.
	Switchable bool `json:"switchable,omitempty"`
}

// NoTrait stands for the component's own template, in place of a trait's index.
const NoTrait = -1

// ComponentAnswer holds the objects, a failure, or the next call to make.
type ComponentAnswer struct {
	Workload json.RawMessage `json:"workload,omitempty"`
	Outputs  []Output        `json:"outputs,omitempty"`
	Failure  *Failure        `json:"failure,omitempty"`
	Call     *Call           `json:"call,omitempty"`
	// Config has the fields of config in a Switchable template that is on. One that is not a boolean is nil.
	Config map[string]*bool `json:"config,omitempty"`
	// Following are the calls that come after Call whatever it returns. Making them now saves an evaluation for each.
	Following []Call `json:"following,omitempty"`
	// CPU is what it took to get as far as Call, if the evaluator has a process to itself and so can tell.
	CPU time.Duration `json:"cpu,omitempty"`
	// Sensitive is set by whoever made the calls, if one of them read a Secret.
	Sensitive bool `json:"sensitive,omitempty"`
}

// Call is a package function that a template needs the result of.
type Call struct {
	Provider string          `json:"provider"`
	Function string          `json:"function"`
	Params   json.RawMessage `json:"params,omitempty"`
	// Returns is set if the function works on CUE values, so that the evaluator has had to compute it.
	Returns json.RawMessage `json:"returns,omitempty"`
	Site    Site            `json:"site"`
}

// Site is the place in a request's templates where the result of a call belongs.
type Site struct {
	// Trait is an index into the request's traits, or NoTrait.
	Trait int `json:"trait"`
	// Path leads to the call.
	Path []Label `json:"path"`
	// Field is the field of the call that takes the result. If it is empty, the call itself does.
	Field string `json:"field"`
}

// Label is one step of a path: a field's name, or else an index.
type Label struct {
	Name *string `json:"name,omitempty"`
	// HiddenIn is the package that a hidden field belongs to.
	HiddenIn string `json:"hiddenIn,omitempty"`
	Index    int    `json:"index,omitempty"`
}

// Result is what a call returned.
type Result struct {
	Site  Site            `json:"site"`
	Value json.RawMessage `json:"value,omitempty"`
	// Secret is true if the value comes from a Secret. From then on, no failure quotes any value.
	Secret bool `json:"secret,omitempty"`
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
	// Retryable is true when the failure may depend on what a call returned, and so may be transient.
	Retryable bool `json:"retryable,omitempty"`
	// BadImport is true when a package that the template imports is absent or broken.
	BadImport bool `json:"badImport,omitempty"`
}

// StatusRequest asks what a definition's snippets make of live objects. Any snippet may be empty.
type StatusRequest struct {
	Details      string `json:"details,omitempty"`
	HealthPolicy string `json:"healthPolicy,omitempty"`
	CustomStatus string `json:"customStatus,omitempty"`
	Dialect
	// Data is shared by the snippets. The evaluator supplies context.status.
	Data
}

// StatusAnswer is the result of the status snippets.
type StatusAnswer struct {
	Healthy bool              `json:"healthy"`
	Message string            `json:"message,omitempty"`
	Details map[string]string `json:"details,omitempty"`
	// Problem says why the health policy could not be evaluated. It quotes none of the data.
	Problem string `json:"problem,omitempty"`
}
