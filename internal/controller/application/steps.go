package application

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/apply"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/metrics"
	"mizzen.dev/mizzen/internal/render"
	"mizzen.dev/mizzen/internal/workflow"
)

// executor does the work of a run's steps during one pass.
type executor struct {
	*pass
	ctx context.Context //nolint:containedctx // It lives no longer than the pass, and the engine knows no contexts.
	// err is why a checkpoint failed.
	err error
}

// HasInput implements workflow.Executor.
func (e *executor) HasInput(string) bool { return false }

// Decide implements workflow.Executor.
func (e *executor) Decide(workflow.Task, []v1beta1.SubStepStatus) (bool, workflow.Outcome) {
	return true, workflow.Outcome{}
}

// Checkpoint implements workflow.Executor.
func (e *executor) Checkpoint() bool {
	e.err = e.checkpoint(e.ctx)
	return e.err == nil
}

// Execute implements workflow.Executor.
func (e *executor) Execute(tasks []workflow.Task) []workflow.Outcome {
	return e.applyComponents(e.ctx, tasks)
}

// applyComponents tries apply-component steps. Those with something to apply do so together; the rest only look at
// their component's health, and leave drift to repair.
func (p *pass) applyComponents(ctx context.Context, tasks []workflow.Task) []workflow.Outcome {
	start := time.Now()
	var orders []deliver.Order
	var ordered []int
	receipts := make([]deliver.Receipt, len(tasks))
	for i, task := range tasks {
		again := hasApplied(task.Step, task.Status)
		if receipts[i].Complete = true; !again || p.delivery.NeedsAnotherLook(task.Target.Component) {
			orders, ordered = append(orders, deliver.Order{Unit: targetOf(task.Step), Again: again}), append(ordered, i)
		}
	}
	for n, receipt := range p.delivery.Dispatch(ctx, orders) {
		receipts[ordered[n]] = receipt
	}
	outcomes := make([]workflow.Outcome, len(tasks))
	for i, task := range tasks {
		if err := receipts[i].Err; err != nil {
			outcomes[i] = p.failed(task, err)
		} else {
			outcomes[i] = p.awaitHealth(ctx, task, receipts[i].Complete)
		}
	}
	for _, task := range tasks {
		metrics.Steps.WithLabelValues(task.Type).Observe(time.Since(start).Seconds() * 1000)
	}
	return outcomes
}

func (p *pass) awaitHealth(ctx context.Context, task workflow.Task, complete bool) workflow.Outcome {
	delete(p.memory.retries, task.Name)
	verdict := p.delivery.Health(ctx, targetOf(task.Step))
	if complete && verdict.Healthy {
		return workflow.Outcome{Phase: v1beta1.StepSucceeded}
	}
	if p.delivery.Unwatched || p.delivery.NeedsAnotherLook(task.Target.Component) {
		// No event may come, so look again, less often the longer the step has waited.
		var waited time.Duration
		if hasApplied(task.Step, task.Status) {
			waited = time.Since(task.Status.LastExecuteTime.Time)
		}
		p.wakeAt(time.Now().Add(max(min(waited/2, p.options.MaxWaitBackoff), time.Second)))
	}
	return workflow.Outcome{Phase: v1beta1.StepRunning, Reason: v1beta1.StepReasonWait, Message: shorten(strings.TrimSuffix("wait healthy: "+verdict.Cause, ": "))}
}

func (p *pass) failed(task workflow.Task, err error) workflow.Outcome {
	message := shorten(err.Error())
	if isSlow(err) {
		return workflow.Outcome{Phase: v1beta1.StepRunning, Message: message}
	}
	if _, invalid := errors.AsType[*render.InvalidError](err); invalid {
		return workflow.Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonRendering, Message: message}
	}
	if p.memory.retries == nil {
		p.memory.retries = map[string]*workflow.Retries{}
	}
	if p.memory.retries[task.Name] == nil {
		p.memory.retries[task.Name] = &workflow.Retries{}
	}
	retries := p.memory.retries[task.Name]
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
