package application

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/apply"
	"mizzen.dev/mizzen/internal/metrics"
	"mizzen.dev/mizzen/internal/render"
	"mizzen.dev/mizzen/internal/workflow"
)

// execute tries apply-component steps. Those that have not applied their component yet do so together;
// those that have only look at its health, and leave drift to repair.
func (p *pass) execute(ctx context.Context, tasks []workflow.Task) []workflow.Outcome {
	start := time.Now()
	var components []v1beta1.Component
	for _, task := range tasks {
		if !hasApplied(task.Status) {
			components = append(components, task.Component)
		}
	}
	errs := p.delivery.Dispatch(ctx, components)

	outcomes := make([]workflow.Outcome, len(tasks))
	for i, task := range tasks {
		var err error
		if !hasApplied(task.Status) {
			err, errs = errs[0], errs[1:]
		}
		if err != nil {
			outcomes[i] = p.failed(task, err)
		} else {
			outcomes[i] = p.awaitHealth(ctx, task)
		}
	}
	for _, task := range tasks {
		metrics.Steps.WithLabelValues(task.Type).Observe(time.Since(start).Seconds() * 1000)
	}
	return outcomes
}

// hasApplied reports whether an apply-component step has got as far as waiting for health.
func hasApplied(step v1beta1.SubStepStatus) bool {
	return step.Phase == v1beta1.StepSucceeded || step.Reason == v1beta1.StepReasonWait
}

func (p *pass) awaitHealth(ctx context.Context, task workflow.Task) workflow.Outcome {
	delete(p.memory.retries, task.Name)
	if p.delivery.Health(ctx, task.Component).Healthy {
		return workflow.Outcome{Phase: v1beta1.StepSucceeded}
	}
	if p.delivery.Unwatched {
		// No event will come, so look again, less often the longer the step has waited.
		var waited time.Duration
		if hasApplied(task.Status) {
			waited = time.Since(task.Status.LastExecuteTime.Time)
		}
		p.wakeAt(time.Now().Add(max(min(waited/2, p.options.MaxWaitBackoff), time.Second)))
	}
	return workflow.Outcome{Phase: v1beta1.StepRunning, Reason: v1beta1.StepReasonWait, Message: "wait healthy"}
}

func (p *pass) failed(task workflow.Task, err error) workflow.Outcome {
	message := shorten(err.Error())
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
