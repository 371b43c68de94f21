package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// suspendSource is the template of the type suspend, which needs no definition.
const suspendSource = `
import "vela/builtin"

suspend: builtin.#Suspend & {$params: {
	if parameter.duration != _|_ {duration: parameter.duration}
	if parameter.message != _|_ {message: parameter.message}
}}
`

// session is the calls that one evaluation of a step has made.
type session struct {
	results []cueeval.Result
	// settled holds those of the results that would be the same after a suspension.
	settled []cueeval.Result
	usage   usage
	// secret is true once the template may have seen a value from a Secret.
	secret, called bool
	// message is the template's own. waiting is set by a call that keeps the step running.
	message, waiting string
}

// evaluation is one try of a step that has a template.
type evaluation struct {
	*Run
	session
	task     workflow.Task
	template cueeval.Template
	// awaited holds the objects that its calls have read, with their versions.
	awaited map[live.Interest]string
	// end is set by the call that ends the evaluation.
	end *Attempt
}

// Template tries a step that has a template.
func (r *Run) Template(ctx context.Context, task workflow.Task) Attempt {
	e, changes := &evaluation{Run: r, task: task, awaited: map[live.Interest]string{}}, r.Changes()
	if attempt, still := e.stillSuspended(ctx); still {
		return attempt
	}
	if err := e.prepare(ctx); err != nil {
		return Attempt{Err: err}
	}
	attempt := e.run(ctx)
	ended := attempt.Err == nil && attempt.Phase != v1beta1.StepRunning
	if ended {
		delete(r.Memory.applied, task.Status.ID)
	} else {
		for interest, since := range e.awaited {
			r.Waits.ForObjects(interest, since)
		}
	}
	if _, slow := errors.AsType[*cueeval.SlowError](attempt.Err); !slow {
		r.dump(ctx, task, e.request())
	}
	if attempt.Err == nil && workflow.IsFinal(v1beta1.SubStepStatus{Phase: attempt.Phase, Reason: attempt.Reason}) {
		var problem string
		problem, attempt.Err = r.saveOutputs(ctx, task, e.request())
		attempt.Message = cmp.Or(attempt.Message, problem)
		e.dropResults()
	}
	again := session{results: slices.Clone(e.settled), settled: e.settled, secret: e.secret, called: e.called}
	switch _, slow := errors.AsType[*cueeval.SlowError](attempt.Err); {
	case slow:
		// Made anew, the calls would repeat their effects, and any change in a reply would be slow again.
		r.Memory.park(task.Status.ID, e.session)
	case ended && attempt.Err != nil:
		r.Memory.park(task.Status.ID, again) // only its outputs are missing
	case ended && r.Changes() != changes:
		if r.unsaved == nil {
			r.unsaved = map[string]session{}
		}
		r.unsaved[task.Status.ID] = again
	}
	attempt.Called = e.called
	return attempt
}

func (e *evaluation) prepare(ctx context.Context) (err error) {
	source := suspendSource
	if e.task.Type != workflow.TypeSuspend {
		source, err = render.StepSource(&e.Delivery.Target.Revision.Snapshot.Definitions, e.task.Type)
		if err != nil {
			return err
		}
	}
	in, err := e.inputsOf(ctx, e.task)
	if err != nil {
		return err
	}
	e.template, err = e.templateOf(e.task, source, in)
	if err != nil {
		return err
	}
	var parked bool
	e.session, parked = e.Memory.parked[e.task.Status.ID]
	if parked {
		delete(e.Memory.parked, e.task.Status.ID)
		return nil
	}
	e.secret = in.sensitive
	return e.recallResults(ctx)
}

func (e *evaluation) request() cueeval.StepRequest {
	return cueeval.StepRequest{Template: e.template, Results: e.results, Secret: e.secret}
}

// run makes the template's calls, one evaluation for each.
func (e *evaluation) run(ctx context.Context) Attempt {
	for {
		answer, err := e.ask(ctx, e.request())
		switch {
		case err != nil:
			return Attempt{Err: finalIfLimit(err)}
		case e.waiting != "" && (answer.Failure != nil && answer.Failure.Incomplete || answer.Failure == nil && answer.Call == nil):
			return waitingFor(e.waiting) // what is missing is probably what the step waits for
		case answer.Failure != nil && (e.called || len(e.results) > 0 || answer.Failure.BadImport):
			return Attempt{Err: errors.New(answer.Failure.Message)} // another try may get other results
		case answer.Failure != nil:
			return Attempt{Err: &render.InvalidError{Problem: answer.Failure.Message}}
		case answer.Call == nil:
			return Attempt{Outcome: workflow.Outcome{Phase: v1beta1.StepSucceeded, Message: e.message}}
		}
		if err := e.call(ctx, answer); err != nil {
			return Attempt{Err: finalIfLimit(err)}
		}
		if e.end != nil {
			return *e.end
		}
	}
}

func waitingFor(message string) Attempt {
	return Attempt{Outcome: workflow.Outcome{Phase: v1beta1.StepRunning, Reason: v1beta1.StepReasonWait, Message: message}}
}

func (e *evaluation) call(ctx context.Context, answer cueeval.StepAnswer) error {
	c := *answer.Call
	e.usage.cpu += answer.CPU
	if e.usage.cpu > e.Limits.CPU {
		return &cueeval.LimitError{Limit: e.Limits.CPU.String() + " of CPU", Flag: "--max-evaluation-cpu"}
	}
	if len(e.results) >= e.Limits.Calls {
		return &cueeval.LimitError{Limit: strconv.Itoa(e.Limits.Calls) + " calls", Flag: "--max-evaluation-calls"}
	}
	reply, err := e.invoke(ctx, &caller{evaluation: e, site: c.Site, params: c.Params, hasPatch: answer.HasPatch}, c)
	if err != nil {
		if e.secret {
			return fmt.Errorf("calling %s.%s: %w", c.Provider, c.Function, redact.Error(err)) // nor the path, whose names may be computed
		}
		return fmt.Errorf("calling %s.%s at %s: %w", c.Provider, c.Function, c.Site, err)
	}
	if reply.Suspend {
		e.end = &Attempt{Outcome: workflow.Outcome{Phase: v1beta1.StepSuspending, Reason: v1beta1.StepReasonSuspend, Message: reply.Waiting}}
		return e.keepResults()
	}
	if e.end != nil {
		return nil
	}
	result := cueeval.Result{Site: c.Site, Value: reply.Value}
	if c.Site.Field == "" {
		result.Value = besideInputs(reply.Value, c.Params)
	}
	e.results, e.secret, e.waiting = append(e.results, result), e.secret || reply.Sensitive, cmp.Or(e.waiting, reply.Waiting)
	if reply.Waiting == "" && !isControl(c) {
		e.settled = append(e.settled, result)
	}
	e.usage.bytes += int64(len(result.Value))
	return e.Limits.CheckResults(e.usage.bytes)
}

func (e *evaluation) invoke(ctx context.Context, from *caller, c cueeval.Call) (call.Reply, error) {
	if isControl(c) {
		return controls[c.Function](from, ctx, c.Params)
	}
	e.called = true
	if c.Returns != nil {
		return call.Reply{Value: c.Returns}, nil
	}
	function, known := e.Functions[call.Name{Provider: c.Provider, Function: c.Function}]
	if !known {
		return call.Reply{}, &render.InvalidError{Problem: "there is no such function, and no Package of that name has a provider"}
	}
	from.ctx = ctx
	target := e.Delivery.Target
	reply, err := function(ctx, &call.Call{
		App: target.App, Snapshot: target.Revision.Snapshot, Client: e.Delivery.Client, Delivery: e.Delivery, Controller: e.Controller,
		Step: e.task.Status, Sensitive: e.secret, Runner: from,
	}, c.Params)
	return reply, e.Waits.IfSlow(err)
}
