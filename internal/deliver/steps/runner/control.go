package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

const (
	keyLogConfig = "logConfig"
	// usualLogLevel is the default of util.#Log. A higher one needs that verbosity.
	usualLogLevel = 3
)

type control func(*caller, context.Context, json.RawMessage) (call.Reply, error)

// controls are the functions of vela/builtin and vela/util. They touch nothing but the run, and are made at every evaluation.
var controls = map[string]control{
	"wait":             controlOf((*caller).wait),
	"suspend":          controlOf((*caller).suspend),
	"message":          controlOf((*caller).setMessage),
	"fail":             ending(v1beta1.StepFailed, v1beta1.StepReasonAction),
	"break":            ending(v1beta1.StepSucceeded, v1beta1.StepReasonTerminate),
	"var":              controlOf((*caller).doVar),
	"string":           controlOf((*caller).convertString),
	"patch-k8s-object": controlOf((*caller).patchObject),
	"log":              controlOf((*caller).log),
}

func isControl(c cueeval.Call) bool {
	return (c.Provider == "builtin" || c.Provider == "util" || c.Provider == call.ProviderOp) && controls[c.Function] != nil
}

func controlOf[Params any](run func(*caller, context.Context, Params) (call.Reply, error)) control {
	return func(c *caller, ctx context.Context, raw json.RawMessage) (call.Reply, error) {
		return call.Of(func(ctx context.Context, _ *call.Call, params Params) (call.Reply, error) { return run(c, ctx, params) })(ctx, nil, raw)
	}
}

type messageParams struct {
	Message string `json:"message"`
}

func ending(phase v1beta1.StepPhase, reason v1beta1.StepReason) control {
	return controlOf(func(c *caller, _ context.Context, params messageParams) (call.Reply, error) {
		c.end = &Attempt{Outcome: workflow.Outcome{Phase: phase, Reason: reason, Message: cmp.Or(c.shown(params.Message), c.message)}}
		return call.Reply{}, nil
	})
}

func (c *caller) setMessage(_ context.Context, params messageParams) (call.Reply, error) {
	c.message = c.shown(params.Message)
	return call.Reply{}, nil
}

type waitParams struct {
	messageParams
	Continue bool `json:"continue"`
}

func (c *caller) wait(_ context.Context, params waitParams) (call.Reply, error) {
	if !params.Continue {
		c.end = new(waitingFor(cmp.Or(c.shown(params.Message), c.message, c.waiting)))
		c.dropResults() // what it waits for may be one of them
	}
	return call.Reply{}, nil
}

type varParams struct {
	Method string          `json:"method"`
	Path   string          `json:"path"`
	Value  json.RawMessage `json:"value"`
}

func (c *caller) doVar(ctx context.Context, params varParams) (call.Reply, error) {
	held, err := c.open(ctx)
	if err != nil {
		return call.Reply{}, err
	}
	if params.Method == "Put" { //nolint:usestdlibvars // It is no HTTP method.
		if params.Value == nil {
			return call.Reply{}, &render.InvalidError{Problem: "Put needs a value"}
		}
		return call.Reply{}, held.setVariable(params.Path, params.Value, c.secret)
	}
	value, sensitive, found := held.variable(params.Path)
	if !found {
		return call.Reply{}, fmt.Errorf("%q: %w", params.Path, redact.Safe("the run has no such variable"))
	}
	return call.Reply{Value: cueeval.Object(map[string]json.RawMessage{"value": value}), Sensitive: sensitive}, nil
}

type stringParams struct {
	Bytes []byte `json:"bt"`
}

func (*caller) convertString(_ context.Context, params stringParams) (call.Reply, error) {
	return call.Answer(map[string]string{"str": string(params.Bytes)}, false)
}

type patchParams struct {
	Value json.RawMessage `json:"value"`
}

func (c *caller) patchObject(ctx context.Context, params patchParams) (call.Reply, error) {
	patched, err := c.Patch(ctx, params.Value, "patch")
	if conflict, is := err.(redact.Safe); is { //nolint:errorlint // Only Patch's own refusal is the template's to handle.
		return call.Answer(map[string]string{"err": conflict.Error()}, false)
	}
	return call.Reply{Value: cueeval.Object(map[string]json.RawMessage{"result": patched})}, err
}

type logParams struct {
	Data   json.RawMessage `json:"data"`
	Level  int             `json:"level"`
	Source json.RawMessage `json:"source"`
}

// logConfig tells "vela workflow logs" where a step's logs are.
type logConfig struct {
	Data   bool            `json:"data,omitempty"`
	Source json.RawMessage `json:"source,omitempty"`
}

func (c *caller) log(ctx context.Context, params logParams) (call.Reply, error) {
	held, err := c.open(ctx)
	if err != nil {
		return call.Reply{}, err
	}
	configs := map[string]logConfig{}
	if json.Unmarshal([]byte(held.plain[keyLogConfig]), &configs) != nil || configs == nil {
		configs = map[string]logConfig{}
	}
	config := configs[c.task.Name]
	if params.Data != nil {
		text := string(params.Data)
		_ = json.Unmarshal(params.Data, &text) // an object is logged as JSON
		logger := log.FromContext(ctx)
		if params.Level > usualLogLevel {
			logger = logger.V(params.Level)
		}
		logger.Info("A step logged", "step_name", c.task.Name, "stepSessionID", c.task.Status.ID, "data", c.shown(text))
		config.Data = true
	}
	if params.Source != nil && !c.secret {
		config.Source = params.Source
	}
	configs[c.task.Name] = config
	encoded, err := json.Marshal(configs)
	held.note(keyLogConfig, string(encoded), false)
	return call.Reply{}, err
}
