package application

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/steps/runner"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// executor does the work of a run's steps during one pass.
type executor struct {
	*pass
	ctx context.Context // the engine knows none
	run *runner.Run
	// err is why a checkpoint failed.
	err error
}

func (p *pass) runOf(status *v1beta1.WorkflowStatus) *runner.Run {
	return &runner.Run{Runner: p.runner, Delivery: p.delivery, Status: status, Memory: &p.memory.run}
}

// HasInput implements workflow.Executor.
func (e *executor) HasInput(from string) bool { return e.run.HasInput(e.ctx, from) }

// Decide implements workflow.Executor.
func (e *executor) Decide(task workflow.Task, states []v1beta1.SubStepStatus) (bool, workflow.Outcome) {
	holds, err := e.run.Decide(e.ctx, task, states)
	switch _, isFinal := errors.AsType[*runner.FinalError](err); {
	case err == nil:
		return holds, workflow.Outcome{Phase: v1beta1.StepSkipped, Reason: v1beta1.StepReasonSkip}
	case isFinal:
		return false, e.failed(task, err)
	default:
		e.pollAfter(task.Status)
		return false, workflow.Outcome{Phase: v1beta1.StepPending, Message: shorten(err.Error())}
	}
}

// Checkpoint implements workflow.Executor.
func (e *executor) Checkpoint() bool {
	e.err = e.checkpoint(e.ctx)
	return e.err == nil
}

// Execute implements workflow.Executor.
func (e *executor) Execute(tasks []workflow.Task) []workflow.Outcome {
	dispatched := e.dispatch(tasks)
	outcomes, unsaved := make([]workflow.Outcome, len(tasks)), []int{}
	for i, task := range tasks {
		start, changes := time.Now(), e.run.Changes()
		switch {
		case task.Target != nil:
			outcomes[i] = e.awaitHealth(task, dispatched[i])
			start = start.Add(-dispatched[i].took)
		case task.IsGroup():
			outcomes[i] = e.conclude(task, nil)
		default:
			outcomes[i] = e.runTemplate(task)
		}
		if e.run.Changes() != changes {
			unsaved = append(unsaved, i)
		}
		metrics.Steps.WithLabelValues(task.Type).Observe(time.Since(start).Seconds() * 1000)
	}
	if lost := e.run.Lost(); lost != "" && !e.memory.toldOfLoss {
		e.memory.toldOfLoss = true
		e.announce(corev1.EventTypeWarning, "ContextLost", "Variables and suspensions are lost, because "+lost+" is gone")
	}
	if err := e.run.Save(e.ctx); err != nil {
		for _, i := range unsaved {
			outcomes[i] = e.failed(tasks[i], err)
		}
	}
	for i, task := range tasks {
		if outcomes[i].Reason != v1beta1.StepReasonExecute {
			delete(e.memory.retries, task.Name)
		}
	}
	return outcomes
}

func (e *executor) runTemplate(task workflow.Task) workflow.Outcome {
	// Its calls have effects, so an event that wakes the Application does not bring the next try forward.
	if retries := e.memory.retries[task.Name]; retries != nil && task.Status.Reason == v1beta1.StepReasonExecute && time.Now().Before(retries.Due()) && !e.mayHurry(task, retries) {
		e.wakeAt(retries.Due())
		return workflow.Outcome{Phase: task.Status.Phase, Reason: task.Status.Reason, Message: task.Status.Message}
	}
	attempt := e.run.Template(e.ctx, task)
	if e.irrevocable = e.irrevocable || attempt.Called; attempt.Err != nil {
		return e.failed(task, attempt.Err)
	}
	if e.wakeAt(attempt.Wake); attempt.Reason == v1beta1.StepReasonWait {
		e.pollAfter(task.Status)
	}
	attempt.Message = shorten(attempt.Message)
	return attempt.Outcome
}

// mayHurry reports whether a step that failed for an unreachable member is to be tried now. A deploy step always is,
// since it can get on with the other members.
func (e *executor) mayHurry(task workflow.Task, retries *workflow.Retries) bool {
	cluster.Visit(e.ctx, retries.Awaits)
	return retries.Awaits != "" && (task.Type == workflow.TypeDeploy || e.deliverer.Cluster.Fleet().Health(retries.Awaits) == nil)
}

// pollAfter has a step looked at again in case no event comes, less often the longer it has been as it is.
func (p *pass) pollAfter(state v1beta1.SubStepStatus) {
	var waited time.Duration
	if state.Reason == v1beta1.StepReasonWait {
		waited = time.Since(state.LastExecuteTime.Time)
	}
	p.wakeAt(time.Now().Add(max(min(waited/2, p.options.MaxWaitBackoff), time.Second)))
}

func (p *pass) failed(task workflow.Task, err error) workflow.Outcome {
	message := shorten(err.Error())
	if held, is := errors.AsType[*apply.HeldError](err); is || isSlow(err) {
		if is {
			message = shorten(held.Message)
		}
		outcome := workflow.Outcome{Phase: v1beta1.StepRunning, Message: message}
		if task.Status.Reason == v1beta1.StepReasonSuspend {
			outcome.Reason = task.Status.Reason // which shows that it has been resumed
		}
		return outcome
	}
	if final, is := errors.AsType[*runner.FinalError](err); is {
		return workflow.Outcome{Phase: v1beta1.StepFailed, Reason: final.Reason, Message: message}
	}
	if _, invalid := errors.AsType[*render.InvalidError](err); invalid || apply.IsTooLarge(err) {
		return workflow.Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonRendering, Message: message}
	}
	if p.memory.retries == nil {
		p.memory.retries = map[string]*workflow.Retries{}
	}
	if p.memory.retries[task.Name] == nil {
		p.memory.retries[task.Name] = &workflow.Retries{}
	}
	p.noteUnconfirmed(task.Name, err)
	retries := p.memory.retries[task.Name]
	retries.Awaits = ""
	if down, is := errors.AsType[*cluster.UnreachableError](err); is {
		retries.Awaits = down.Cluster
	}
	policy := workflow.RetryPolicy{Times: p.options.StepRetries, MaxDelay: p.options.MaxFailedBackoff}
	outcome := retries.Failed(policy, time.Now(), message, apply.IsTransient(err))
	if outcome.Reason == v1beta1.StepReasonExecute {
		p.wakeAt(retries.Due())
	}
	if task.Status.Message != message && !isRace(err) {
		p.announce(corev1.EventTypeWarning, "FailedApply", "Step "+task.Name+": "+message)
	}
	return outcome
}
