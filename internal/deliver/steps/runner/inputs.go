package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

var null = json.RawMessage("null")

// inputs is the values of a step's inputs, by their "from".
type inputs struct {
	values    map[string]json.RawMessage
	sensitive bool
}

// HasInput reports whether a step that wants a variable can go on, if only to say why it cannot have it.
func (r *Run) HasInput(ctx context.Context, from string) bool {
	c, err := r.open(ctx)
	if err != nil || c.lost {
		return true
	}
	_, _, found := c.variable(from)
	return found
}

func (r *Run) inputsOf(ctx context.Context, task workflow.Task) (inputs, error) {
	in := inputs{values: map[string]json.RawMessage{}}
	for _, input := range task.Inputs {
		c, err := r.open(ctx)
		if err != nil {
			return in, err
		}
		value, sensitive, found := c.variable(input.From)
		if !found {
			value, err = r.absentInput(c, task, input.From)
			if err != nil {
				return in, err
			}
		}
		in.values[input.From], in.sensitive = value, in.sensitive || sensitive
	}
	return in, nil
}

// absentInput looks in the step's own data, and else tells a step that gave nothing from a value that was lost.
func (r *Run) absentInput(c *runContext, task workflow.Task, from string) (json.RawMessage, error) {
	name := fields.Root(from)
	if name == "context" || name == "parameter" {
		template, err := r.Delivery.StepTemplate(identityOf(task), "", task.Properties)
		if err != nil {
			return nil, err
		}
		own := map[string]json.RawMessage{"context": cueeval.Object(template.Context), "parameter": orEmpty(template.Parameter)}
		if value, found := fields.GetJSON(cueeval.Object(own), from); found {
			return value, nil
		}
	}
	root, _, exists := c.variable(name)
	succeeded, hasProducer := task.Producers[from]
	switch {
	case string(root) == "null", !exists && hasProducer && !succeeded:
		return null, nil
	case !exists && (hasProducer || c.lost):
		return nil, &FinalError{v1beta1.StepReasonInput, fmt.Sprintf("the input %q is lost: %s no longer holds it. Restart the workflow", from, r.describeContext())}
	default:
		return nil, &FinalError{v1beta1.StepReasonInput, fmt.Sprintf("the input %q does not exist", from)}
	}
}

func orEmpty(object json.RawMessage) json.RawMessage {
	if len(object) == 0 {
		return json.RawMessage("{}")
	}
	return object
}

// templateOf returns a step's template, with its inputs written over its properties.
func (r *Run) templateOf(task workflow.Task, source string, in inputs) (cueeval.Template, error) {
	properties := task.Properties
	for _, input := range task.Inputs {
		if input.ParameterKey == "" || task.Applies != nil {
			continue
		}
		var raw json.RawMessage
		if properties != nil {
			raw = properties.Raw
		}
		raw, err := fields.SetJSON(orEmpty(raw), input.ParameterKey, in.values[input.From])
		if err != nil {
			return cueeval.Template{}, badKey(input.ParameterKey, err)
		}
		properties = &runtime.RawExtension{Raw: raw}
	}
	return r.Delivery.StepTemplate(identityOf(task), source, properties)
}

func identityOf(task workflow.Task) render.Step {
	return render.Step{Name: task.Name, ID: task.Status.ID, Group: task.Group}
}

func badKey(key string, err error) error {
	return &FinalError{v1beta1.StepReasonInput, fmt.Sprintf("parameterKey %q: %v", key, err)}
}

// FillInputs returns what an apply-component step delivers, with its inputs. sensitive says that one may hold a value from a Secret.
func (r *Run) FillInputs(ctx context.Context, task workflow.Task, instance render.Instance) (_ render.Instance, sensitive bool, _ error) {
	in, err := r.inputsOf(ctx, task)
	if err != nil {
		return instance, false, err
	}
	for _, input := range task.Inputs {
		key := input.ParameterKey
		if task.Type == workflow.TypeBuiltInApplyComponent {
			key = strings.TrimPrefix(key, "value.")
		}
		if key == "" {
			continue
		}
		if root := fields.Root(key); root != "properties" && !strings.HasPrefix(key, "traits[") {
			key = "properties." + key
		}
		instance.Component, err = render.WithInput(instance.Component, key, in.values[input.From])
		if err != nil {
			return instance, false, badKey(input.ParameterKey, err)
		}
	}
	return instance, in.sensitive, nil
}

// Decide evaluates a step's "if". A *FinalError means that it has no value; any other error may pass.
func (r *Run) Decide(ctx context.Context, task workflow.Task, states []v1beta1.SubStepStatus) (bool, error) {
	in, err := r.inputsOf(ctx, task)
	if err != nil {
		return false, err
	}
	template, err := r.templateOf(task, "", in)
	if err != nil {
		return false, err
	}
	// A misspelt output is null, and a comparison with that would be false. As an absent input it fails the step instead.
	if !strings.Contains(task.If, "null") {
		maps.DeleteFunc(in.values, func(from string, value json.RawMessage) bool { return task.Producers[from] && bytes.Equal(value, null) })
	}
	seen := make(map[string]workflow.Facts, len(states))
	for _, state := range states {
		seen[state.Name] = workflow.FactsOf(state)
	}
	status, err := json.Marshal(seen)
	if err != nil {
		return false, err
	}
	values, err := r.evaluate(ctx, cueeval.StepRequest{
		Template: template, Secret: in.sensitive, Fields: map[string]json.RawMessage{"inputs": cueeval.Object(in.values), "status": status},
	}, task.If)
	var holds *bool
	if _, final := errors.AsType[*render.InvalidError](err); final {
		return false, undecidable(err.Error())
	} else if err != nil {
		return false, err
	}
	if values[0].JSON == nil {
		return false, undecidable(values[0].Problem)
	}
	if json.Unmarshal(values[0].JSON, &holds) != nil || holds == nil {
		return false, undecidable("it is neither true nor false")
	}
	return *holds, nil
}

func undecidable(problem string) error {
	return &FinalError{v1beta1.StepReasonCondition, "its condition cannot be evaluated: " + problem}
}
