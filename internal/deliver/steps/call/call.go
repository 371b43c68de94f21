// Package call is the seam between the runner of workflow steps and the functions that their templates call.
//
// A function is written once, for the spelling with $params and $returns. The flat spelling of vela/op and vela/ql
// has the same inputs and results side by side, so its table entry is the same function, at most with Renamed or Under.
package call

import (
	"context"
	"encoding/json"
	"fmt"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver"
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
}

// Call is what a function knows of the step that calls it.
type Call struct {
	// Delivery acts for the Application. Requests of the function's own take the context of its AsApplication.
	Delivery *deliver.Delivery
	// Step is the step's state before this evaluation.
	Step v1beta1.SubStepStatus
	// Sensitive is true once the inputs may hold a value from a Secret.
	Sensitive bool
	Runner
}

// Runner is what the runner does for the function of one call.
type Runner interface {
	// Note returns what this call has remembered under a key, in this or an earlier evaluation of the step.
	// After an error nothing is known, so the call must have no effect.
	Note(key string) (value string, found bool, err error)
	// Remember stores a note in the workflow's context. It must hold nothing from a Secret.
	Remember(key, value string)
	// Patch applies the CUE value at a path below the call's inputs to an object, with its patch directives.
	// It returns the object as it is if there is no such value. Inputs named "patch" are left out of the params.
	Patch(ctx context.Context, object json.RawMessage, path ...string) (json.RawMessage, error)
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
