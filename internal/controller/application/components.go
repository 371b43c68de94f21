package application

import (
	"strings"
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// dispatched is how far an apply-component step got with its objects.
type dispatched struct {
	deliver.Receipt
	took time.Duration
}

// dispatch applies together the components of those tasks that have something to apply. The rest leave drift to repair.
func (e *executor) dispatch(tasks []workflow.Task) []dispatched {
	start, results := time.Now(), make([]dispatched, len(tasks))
	var orders []deliver.Order
	var ordered []int
	for i, task := range tasks {
		if task.Target == nil {
			continue
		}
		again := hasApplied(task.Step, task.Status)
		if again && !e.delivery.NeedsAnotherLook(task.Target.Component) {
			results[i].Complete = true
			continue
		}
		order, err := e.run.Order(e.ctx, task, targetOf(task.Step))
		if results[i].Err, order.Again = err, again; err == nil {
			orders, ordered = append(orders, order), append(ordered, i)
		}
	}
	for n, receipt := range e.delivery.Dispatch(e.ctx, orders) {
		if orders[n].Sensitive {
			receipt.Err = redact.Error(receipt.Err)
		}
		results[ordered[n]] = dispatched{receipt, time.Since(start)}
	}
	return results
}

func (e *executor) awaitHealth(task workflow.Task, result dispatched) workflow.Outcome {
	if result.Err != nil {
		return e.failed(task, result.Err)
	}
	unit := targetOf(task.Step)
	verdict := e.delivery.Health(e.ctx, unit)
	if result.Complete && verdict.Healthy {
		return e.conclude(task, &unit)
	}
	if e.delivery.Unwatched || e.delivery.NeedsAnotherLook(task.Target.Component) {
		e.pollAfter(task.Status)
	}
	return workflow.Outcome{Phase: v1beta1.StepRunning, Reason: v1beta1.StepReasonWait, Message: shorten(strings.TrimSuffix("wait healthy: "+verdict.Cause, ": "))}
}

// conclude ends a step that has no template.
func (e *executor) conclude(task workflow.Task, unit *deliver.Unit) workflow.Outcome {
	message, err := e.run.Conclude(e.ctx, task, unit)
	if err != nil {
		return e.failed(task, err)
	}
	return workflow.Outcome{Phase: v1beta1.StepSucceeded, Message: shorten(message)}
}
