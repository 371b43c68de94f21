package application

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/deliver/steps/runner"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/placement"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// executor does the work of a run's steps during one reconcile. It implements workflow.Executor: Plan.Advance decides which
// steps are due, and calls it.
type executor struct {
	*scope
	ctx       context.Context // the methods of workflow.Executor take none
	delivery  *deliver.Delivery
	templates *runner.Run
	// err is why a checkpoint failed.
	err error
}

func newExecutor(ctx context.Context, a *activeRun, controller call.Controller) *executor {
	return &executor{scope: a.scope, ctx: ctx, delivery: a.delivery, templates: a.stepRunner(a.delivery, a.app.Status.Workflow, controller)}
}

// stepRunner returns what runs the templates of a run's steps, and keeps its context. controller is nil if no step is run.
func (s *scope) stepRunner(delivery *deliver.Delivery, run *v1beta1.WorkflowStatus, controller call.Controller) *runner.Run {
	return &runner.Run{Runner: s.runner, Delivery: delivery, Controller: controller, Waits: &s.waits, Status: run, Memory: &s.memory.run.steps}
}

func (e *executor) HasInput(from string) bool { return e.templates.HasInput(e.ctx, from) }

func (e *executor) Decide(task workflow.Task, states []v1beta1.SubStepStatus) (bool, workflow.Outcome) {
	holds, err := e.templates.Decide(e.ctx, task, states)
	switch _, isFinal := errors.AsType[*runner.FinalError](err); {
	case err == nil:
		return holds, workflow.Outcome{Phase: v1beta1.StepSkipped, Reason: v1beta1.StepReasonSkip}
	case isFinal:
		return false, e.outcomeOfError(task, err)
	default:
		e.pollAfter(task.Status)
		return false, workflow.Outcome{Phase: v1beta1.StepPending, Message: status.Shorten(err.Error())}
	}
}

func (e *executor) Checkpoint() bool {
	e.err = e.delivery.Recorder.RecordJobs(e.ctx)
	if e.err == nil {
		e.stopEarlyStatus()
		e.setStatus(status.InProgress(e.app, e.stored, e.now))
		e.err = e.saveStatus(e.ctx)
	}
	return e.err == nil
}

func (e *executor) Execute(tasks []workflow.Task) []workflow.Outcome {
	applied, applyTime := e.applyComponents(tasks)
	outcomes, unsaved := make([]workflow.Outcome, len(tasks)), []int{}
	for i, task := range tasks {
		start, changes := time.Now(), e.templates.Changes()
		switch {
		case task.Applies != nil:
			outcomes[i] = e.awaitHealth(task, applied[i])
			start = start.Add(-applyTime)
		case task.IsGroup():
			outcomes[i] = e.conclude(task, nil)
		default:
			outcomes[i] = e.runTemplate(task)
		}
		if e.templates.Changes() != changes {
			unsaved = append(unsaved, i)
		}
		metrics.Steps.WithLabelValues(task.Type).Observe(time.Since(start).Seconds() * 1000)
	}
	if lost := e.templates.Lost(); lost != "" && !e.memory.run.toldOfLoss {
		e.memory.run.toldOfLoss = true
		e.event(corev1.EventTypeWarning, "ContextLost", "Variables and suspensions are lost, because "+lost+" is gone")
	}
	if err := e.templates.Save(e.ctx); err != nil {
		for _, i := range unsaved {
			outcomes[i] = e.outcomeOfError(tasks[i], err)
		}
	}
	for i, task := range tasks {
		if outcomes[i].Reason != v1beta1.StepReasonExecute {
			delete(e.memory.run.retries, task.Name)
		}
	}
	return outcomes
}

// applyComponents applies the tasks' components together. It skips one that was applied and cannot render differently,
// since repair handles its drift.
func (e *executor) applyComponents(tasks []workflow.Task) ([]deliver.Result, time.Duration) {
	start, results := time.Now(), make([]deliver.Result, len(tasks))
	var requests []deliver.Request
	var positions []int
	stored := sync.OnceValue(func() map[string]v1beta1.SubStepStatus { return workflow.States(e.stored.Workflow) })
	for i, task := range tasks {
		if task.Applies == nil {
			continue
		}
		hasApplied := placement.HasApplied(task.Step, task.Status)
		if hasApplied && !e.delivery.MayChangeWhileWaiting(task.Applies.Component) {
			results[i] = deliver.Result{Complete: true}
			continue
		}
		instance, sensitive, err := e.templates.FillInputs(e.ctx, task, placement.InstanceOf(task.Step))
		if err != nil {
			results[i] = deliver.Result{Err: err}
			continue
		}
		step := deliver.StepOf(task.Status)
		step.Unsaved = stored()[task.Name].ID != step.ID
		requests = append(requests, deliver.Request{Instance: instance, Step: step, OnlyChanges: hasApplied, Sensitive: sensitive})
		positions = append(positions, i)
	}
	for n, result := range e.delivery.Apply(e.ctx, requests, 0) {
		if requests[n].Sensitive {
			result = deliver.Result{Complete: result.Complete, Err: redact.Error(result.Err)}
		}
		results[positions[n]] = result
	}
	return results, time.Since(start)
}

func (e *executor) awaitHealth(task workflow.Task, result deliver.Result) workflow.Outcome {
	if result.Err != nil {
		return e.outcomeOfError(task, result.Err)
	}
	instance := placement.InstanceOf(task.Step)
	health := e.delivery.Health(e.ctx, instance)
	if health.Failure != nil {
		return e.outcomeOfError(task, health.Failure)
	}
	if result.Complete && health.IsReady() {
		return e.conclude(task, &instance)
	}
	if e.waits.NeedsPolling() || e.delivery.MayChangeWhileWaiting(task.Applies.Component) {
		e.pollAfter(task.Status)
	}
	return workflow.Outcome{Phase: v1beta1.StepRunning, Reason: v1beta1.StepReasonWait, Message: status.Shorten(strings.TrimSuffix("wait healthy: "+health.Cause, ": "))}
}

// conclude ends a step that has no template.
func (e *executor) conclude(task workflow.Task, instance *render.Instance) workflow.Outcome {
	message, err := e.templates.Conclude(e.ctx, task, instance)
	if err != nil {
		return e.outcomeOfError(task, err)
	}
	return workflow.Outcome{Phase: v1beta1.StepSucceeded, Message: status.Shorten(message)}
}

func (e *executor) runTemplate(task workflow.Task) workflow.Outcome {
	// A template's calls have side effects, so it waits out its back-off even if an event has woken the Application.
	if retry := e.memory.run.retries[task.Name]; retry != nil && task.Status.Reason == v1beta1.StepReasonExecute {
		cluster.Visit(e.ctx, retry.awaitedCluster) // so that the member's return wakes the Application
		if time.Now().Before(retry.Due()) && !e.mayRetryEarly(task, retry.awaitedCluster) {
			e.waits.RequeueAt(retry.Due())
			return workflow.Outcome{Phase: task.Status.Phase, Reason: task.Status.Reason, Message: task.Status.Message}
		}
	}
	attempt := e.templates.Template(e.ctx, task)
	e.hasSideEffects = e.hasSideEffects || attempt.Called
	if attempt.Err != nil {
		return e.outcomeOfError(task, attempt.Err)
	}
	e.waits.RequeueAt(attempt.Wake)
	if attempt.Reason == v1beta1.StepReasonWait {
		e.pollAfter(task.Status)
	}
	return workflow.Outcome{Phase: attempt.Phase, Reason: attempt.Reason, Message: status.Shorten(attempt.Message)}
}

// mayRetryEarly reports whether a step that failed for an unreachable member is to be tried now. A deploy step always is,
// since it can get on with the other members.
func (e *executor) mayRetryEarly(task workflow.Task, member string) bool {
	return member != "" && (task.Type == workflow.TypeDeploy || task.Type == workflow.TypeDeployComponents || e.deliverer.Cluster.Fleet().Health(member) == nil)
}

// pollAfter has a step looked at again in case no event comes, less often the longer it has been as it is.
func (e *executor) pollAfter(state v1beta1.SubStepStatus) {
	var waited time.Duration
	if state.Reason == v1beta1.StepReasonWait {
		waited = time.Since(state.LastExecuteTime.Time)
	}
	e.waits.RequeueAt(time.Now().Add(max(min(waited/2, e.options.MaxWaitBackoff), time.Second)))
}

// outcomeOfError returns the outcome of a step whose try has ended in err. That may be a wait, a failure for good, or one to retry.
func (e *executor) outcomeOfError(task workflow.Task, err error) workflow.Outcome {
	message := status.Shorten(err.Error())
	wait, isWait := errors.AsType[*apply.WaitingError](err)
	final, isFinal := errors.AsType[*runner.FinalError](err)
	job, isJob := errors.AsType[*deliver.JobError](err)
	_, isInvalid := errors.AsType[*render.InvalidError](err)
	switch {
	case isWait, isStillEvaluating(err):
		if isWait {
			message = status.Shorten(wait.Message)
		}
		outcome := workflow.Outcome{Phase: v1beta1.StepRunning, Message: message}
		if task.Status.Reason == v1beta1.StepReasonSuspend {
			outcome.Reason = task.Status.Reason // running with this reason means resumed
		}
		return outcome
	case isFinal:
		return workflow.Outcome{Phase: v1beta1.StepFailed, Reason: final.Reason, Message: message}
	case isJob:
		return workflow.Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonFailedAfterRetries, Message: status.Shorten(job.Error())}
	case isInvalid, apply.IsTooLarge(err):
		return workflow.Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonRendering, Message: message}
	}

	retry := e.memory.run.retryOf(task.Name)
	retry.awaitedCluster, retry.unconfirmed = "", prune.UnconfirmedIn(err)
	if down, is := errors.AsType[*cluster.UnreachableError](err); is {
		retry.awaitedCluster = down.Cluster
	}
	outcome := retry.Failed(workflow.RetryPolicy{Times: e.options.StepRetries, MaxDelay: e.options.MaxFailedBackoff}, time.Now(), message, apply.IsTransient(err))
	switch {
	case outcome.Reason != v1beta1.StepReasonExecute:
	case retry.awaitedCluster != "" && e.deliverer.Cluster.Fleet().Health(retry.awaitedCluster) != nil:
		// The member's return wakes the Application. Until then a try can only fail, and takes a worker from the living members.
		cluster.Visit(e.ctx, retry.awaitedCluster)
		e.waits.RequeueAt(time.Now().Add(e.options.MaxFailedBackoff))
	default:
		e.waits.RequeueAt(retry.Due())
	}
	if task.Status.Message != message && !isConflict(err) {
		e.event(corev1.EventTypeWarning, "FailedApply", "Step "+task.Name+": "+message)
	}
	return outcome
}

// stepController implements call.Controller.
type stepController struct {
	*scope
	operators *operatorCheck
	delivery  *deliver.Delivery
}

func (c stepController) MoveState(ctx context.Context, route operator.Route) (waiting string, err error) {
	return c.operators.moveState(ctx, c.delivery, route)
}

// RequestRestart sets the annotation as the controller: a step needs no right to the Application that runs it, and the write
// must not count as an edit.
func (c stepController) RequestRestart(ctx context.Context, when string) error {
	if c.app.Annotations[oam.AnnotationRestartWorkflow] == when {
		return nil
	}
	err := c.patchMetadata(cluster.AsController(ctx), func(app *v1beta1.Application) {
		metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationRestartWorkflow, when)
	})
	if err != nil {
		return fmt.Errorf("setting %s: %w", oam.AnnotationRestartWorkflow, err)
	}
	return nil
}

func (c stepController) RecordWaves(decision waves.Decision) {
	all := waves.Entry.In(&c.app.Status)
	before := all.Of(v1beta1.SubStepStatus{Name: decision.Step, ID: decision.StepID})
	waves.Entry.Set(&c.app.Status, all.With(decision.Progress))
	c.waits.RequeueAt(decision.Wake)
	switch {
	case decision.Started > before.Started:
		c.event(corev1.EventTypeNormal, "WaveStarted", fmt.Sprintf("Step %s: %s", decision.Step, decision.Title(decision.Started-1)))
		c.onSaved = append(c.onSaved, metrics.Waves.WithLabelValues("started").Inc)
	case decision.Phase == waves.Halted:
		c.onSaved = append(c.onSaved, metrics.Waves.WithLabelValues("halted").Inc)
	}
}
