package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// maxDumpBytes keeps a debug ConfigMap within what the server takes.
const maxDumpBytes = 900 << 10

// report turns what can only fail again into a *render.InvalidError.
func (r *Run) report(ctx context.Context, req cueeval.StepRequest, report cueeval.StepReport) (cueeval.StepAnswer, error) {
	req.Report = &report
	answer, err := r.ask(ctx, req)
	if answer.Failure != nil {
		err = &render.InvalidError{Problem: answer.Failure.Message}
	}
	return answer, finalIfLimit(err)
}

func (r *Run) evaluate(ctx context.Context, req cueeval.StepRequest, expressions ...string) ([]cueeval.Value, error) {
	answer, err := r.report(ctx, req, cueeval.StepReport{Expressions: expressions})
	return answer.Values, err
}

func finalIfLimit(err error) error {
	if _, passed := errors.AsType[*cueeval.LimitError](err); passed {
		return &render.InvalidError{Problem: err.Error()}
	}
	return err
}

// saveOutputs sets a step's variables. One without a value is null, so that its consumers go on; the result says why.
func (r *Run) saveOutputs(ctx context.Context, task workflow.Task, req cueeval.StepRequest) (problem string, err error) {
	if len(task.Outputs) == 0 {
		return "", nil
	}
	var expressions []string
	for _, output := range task.Outputs {
		// Expressions from before $returns existed still find their values.
		underReturns := output.ValueFrom + ".$returns"
		if strings.Contains(output.ValueFrom, "output.") {
			underReturns = strings.ReplaceAll(output.ValueFrom, "output.", "output.$returns.")
		}
		expressions = append(expressions, output.ValueFrom, underReturns)
	}
	values, err := r.evaluate(ctx, req, expressions...)
	if err != nil {
		return "", err
	}
	c, err := r.open(ctx)
	if err != nil {
		return "", err
	}
	var problems []string
	for i, output := range task.Outputs {
		value := values[2*i].JSON
		if value == nil {
			value = values[2*i+1].JSON
		}
		if value == nil {
			value, problems = null, append(problems, fmt.Sprintf("output %q is null: %s", output.Name, values[2*i].Problem))
		}
		if err := c.setVariable(output.Name, value, req.Secret); err != nil {
			return "", &FinalError{v1beta1.StepReasonOutput, err.Error()}
		}
	}
	return strings.Join(problems, "; "), nil
}

// Conclude saves the outputs of a step without a template, which has succeeded. instance is what it has delivered, if anything.
func (r *Run) Conclude(ctx context.Context, task workflow.Task, instance *render.Instance) (message string, err error) {
	if len(task.Outputs) == 0 && !r.debugs() {
		return "", nil
	}
	var req cueeval.StepRequest
	req.Template, err = r.Delivery.StepTemplate(identityOf(task), "", task.Properties)
	if err != nil {
		return "", err
	}
	if instance == nil {
		// A group hands on the variables of its members.
		c, err := r.open(ctx)
		if err != nil {
			return "", err
		}
		req.Fields = map[string]json.RawMessage{}
		for name, value := range c.variables {
			isRead := func(output v1alpha1.Output) bool { return strings.Contains(output.ValueFrom, name) }
			if name != "context" && name != "parameter" && slices.ContainsFunc(task.Outputs, isRead) {
				req.Fields[name], _ = json.Marshal(value) // it was decoded from JSON
				req.Secret = req.Secret || c.sensitive[name]
			}
		}
	} else {
		observed, err := r.Delivery.Outputs(ctx, *instance)
		if err != nil {
			return "", err
		}
		req.Secret, req.Fields = observed.Sensitive, observed.Fields()
	}
	r.dump(ctx, task, req)
	message, err = r.saveOutputs(ctx, task, req)
	if err == nil && message != "" && instance == nil {
		return "", &FinalError{v1beta1.StepReasonOutput, message}
	}
	return message, err
}

func (r *Run) debugs() bool {
	return slices.ContainsFunc(r.Delivery.Target.Revision.Snapshot.Application.Spec.Policies, func(policy v1beta1.ApplicationPolicy) bool { return policy.Type == "debug" })
}

// dump saves a step's evaluated CUE under the debug policy. It never fails the step.
func (r *Run) dump(ctx context.Context, task workflow.Task, req cueeval.StepRequest) {
	if !r.debugs() {
		return
	}
	text := "// Withheld, since the step has seen a value from a Secret.\n"
	if !req.Secret {
		answer, err := r.report(ctx, req, cueeval.StepReport{Dump: true})
		text = answer.Dump
		if err != nil {
			text = fmt.Sprintf("// %q\n", err)
		} else if len(text) > maxDumpBytes {
			text = fmt.Sprintf("// Left out, since it has %d bytes.\n", len(text))
		}
	}
	var saved corev1.ConfigMap
	_, err := r.find(ctx, &saved, fmt.Sprintf("%s-%s-debug-%s", r.Delivery.Target.App.Name, task.Status.ID, uidSuffix(r.Delivery.Target.App.UID)))
	if err == nil && saved.Data["debug"] != text {
		saved.Data = map[string]string{"debug": text}
		err = r.write(ctx, &saved)
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not save a step's debug ConfigMap", "step", task.Name)
	}
}
