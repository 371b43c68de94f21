// Package call is the seam between the runner of workflow steps and the functions that their templates call.
//
// A function is written once, for the spelling with $params and $returns. The flat spelling of vela/op and vela/ql
// has the same inputs and results side by side, so its table entry is the same function, at most with Renamed or Under.
package call

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/waves"
)

// The providers of the flat spelling.
const (
	ProviderOp = "op"
	ProviderQL = "ql"
)

// Name is a call's #provider and #do.
type Name struct{ Provider, Function string }

// Table holds functions by name.
type Table map[Name]Function

// Function answers one call. After an error the step fails and is tried again, unless it is a *render.InvalidError.
type Function func(ctx context.Context, c *Call, params json.RawMessage) (Reply, error)

// Reply is what a call gave.
type Reply struct {
	// Value is a JSON object, or empty.
	Value json.RawMessage
	// Sensitive is true if Value may hold a value from a Secret.
	Sensitive bool
	// Waiting, if set, keeps the step running with this message. Later calls are still made.
	Waiting string
	// Suspend, with Waiting, suspends the step there instead. After a resume the call is made again.
	Suspend bool
}

// Call is what a function knows of the step that calls it.
type Call struct {
	// App is the Application, and Snapshot the revision that is running. Neither may be changed.
	App      *v1beta1.Application
	Snapshot *v1beta1.Snapshot
	// Client makes a function's own requests.
	Client     *deliver.Client
	Delivery   Delivery
	Controller Controller
	// Step is the step's state before this evaluation.
	Step v1beta1.SubStepStatus
	// Sensitive is true once the inputs may hold a value from a Secret.
	Sensitive bool
	Runner
}

// Delivery is the part of deliver.Delivery that a function may use.
type Delivery interface {
	Apply(ctx context.Context, requests []deliver.Request, parallelism int) []deliver.Result
	ApplyRemaining(ctx context.Context, requests []deliver.Request, parallelism int, applied *deliver.Applied) []deliver.Result
	ApplyObjects(ctx context.Context, step deliver.Step, objects []*unstructured.Unstructured, sensitive bool) ([]json.RawMessage, error)
	InstallChart(ctx context.Context, step deliver.Step, objects []*unstructured.Unstructured, sensitive bool) (waiting string, err error)
	DeleteObject(ctx context.Context, ref live.Ref) (done bool, err error)

	Render(ctx context.Context, instance render.Instance) (objects []*unstructured.Unstructured, sensitive bool, err error)
	ForTemplates(ctx context.Context, component string) context.Context
	ForCharts(ctx context.Context, cluster string, sensitive bool) context.Context

	Delivered(applied []render.Instance) []render.Instance
	Health(ctx context.Context, instance render.Instance) deliver.Health
	HealthFromServers(ctx context.Context, instances []render.Instance) []deliver.Health
	Outputs(ctx context.Context, instance render.Instance) (deliver.Outputs, error)
	RecordsOf(ctx context.Context, app *v1beta1.Application) ([]deliver.Record, error)
	SensitiveKeys() sets.Set[live.Key]
}

// Controller is what a function may ask of the Application's controller.
type Controller interface {
	// MoveState is the work of a move-state step. It says what that still waits for.
	MoveState(ctx context.Context, route operator.Route) (waiting string, err error)
	// RequestRestart is the work of a restart-workflow step. when is a value of the restart annotation.
	RequestRestart(ctx context.Context, when string) error
	// RecordWaves puts a deploy step's progress into the status that is stored with the outcome of this try.
	RecordWaves(decision waves.Decision)
}

// Runner is what the runner does for the function of one call.
type Runner interface {
	// Note returns what this call has remembered under a key, in this or an earlier evaluation of the step.
	// After an error nothing is known, so the call must have no effect.
	Note(key string) (value string, found bool, err error)
	// Remember stores a note in the workflow's context. It must hold nothing from a Secret.
	Remember(key, value string)
	// Applied returns what this call has applied in earlier tries of the step with the same inputs, as far as this process knows.
	Applied() *deliver.Applied
	// Patch applies the CUE value at a path below the call's inputs to an object, with its patch directives.
	// It returns the object as it is if there is no such value. Inputs named "patch" are left out of the params.
	Patch(ctx context.Context, object json.RawMessage, path ...string) (json.RawMessage, error)
	// Await has the step tried again when objects that it has read change, unless it ends. since is the version that was seen.
	Await(interest live.Interest, since string)
	// Variable returns a variable of the run, or nil.
	Variable(ctx context.Context, path string) (value json.RawMessage, sensitive bool, err error)
	// Evaluate returns the values of users' expressions, which see the fields of scope.
	Evaluate(ctx context.Context, scope map[string]json.RawMessage, sensitive bool, expressions ...string) ([]cueeval.Value, error)
}

// Typed makes a function of one whose inputs and results are structs, and that neither waits nor reads Secrets.
func Typed[Params, Result any](run func(context.Context, *Call, Params) (Result, error)) Function {
	return Of(func(ctx context.Context, c *Call, params Params) (Reply, error) {
		result, err := run(ctx, c, params)
		if err != nil {
			return Reply{}, err
		}
		return Answer(result, false)
	})
}

// Of makes a function of one whose inputs are a struct.
func Of[Params any](run func(context.Context, *Call, Params) (Reply, error)) Function {
	return func(ctx context.Context, c *Call, raw json.RawMessage) (Reply, error) {
		var params Params
		if len(raw) > 0 {
			if err := json.Unmarshal(raw, &params); err != nil {
				return Reply{}, fmt.Errorf("reading the inputs: %w", err)
			}
		}
		return run(ctx, c, params)
	}
}

// Answer encodes a result.
func Answer[Result any](result Result, sensitive bool) (Reply, error) {
	value, err := json.Marshal(result)
	return Reply{Value: value, Sensitive: sensitive}, err
}

// Renamed gives one of a function's results another name.
func Renamed(f Function, from, to string) Function {
	return reshaped(f, func(fields map[string]json.RawMessage, _ json.RawMessage) map[string]json.RawMessage {
		if value, found := fields[from]; found {
			delete(fields, from)
			fields[to] = value
		}
		return fields
	})
}

// Under puts all of a function's results into one field.
func Under(f Function, field string) Function {
	return reshaped(f, func(_ map[string]json.RawMessage, whole json.RawMessage) map[string]json.RawMessage {
		return map[string]json.RawMessage{field: whole}
	})
}

func reshaped(f Function, shape func(map[string]json.RawMessage, json.RawMessage) map[string]json.RawMessage) Function {
	return func(ctx context.Context, c *Call, params json.RawMessage) (Reply, error) {
		reply, err := f(ctx, c, params)
		if err != nil || len(reply.Value) == 0 {
			return reply, err
		}
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(reply.Value, &fields); err != nil {
			return reply, err
		}
		reply.Value, err = json.Marshal(shape(fields, reply.Value))
		return reply, err
	}
}
