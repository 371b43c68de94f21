package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Abort ends a run that cannot succeed before anything is applied. step names the step at fault, if one is.
func (p *Plan) Abort(status *v1beta1.WorkflowStatus, now metav1.Time, step, message string) {
	p.load(status, now).fail(message, func(i int) Outcome {
		if p.Steps[i].Name == step {
			return Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonRendering, Message: message}
		}
		return skipped
	})
}

// Expire fails a run that has exceeded its deadline. The messages of the run and of its steps keep what each was waiting for.
func (p *Plan) Expire(status *v1beta1.WorkflowStatus, now metav1.Time, message string) {
	r := p.load(status, now)
	all := make([]int, len(p.Steps))
	for i := range all {
		all[i] = i
	}
	// If no step had started, none fails, and this is the only message that can name the cause.
	r.fail(withLastState(message, r.lastStateAmong(all)), func(i int) Outcome {
		if phase := r.states[i].Phase; phase == "" || phase == v1beta1.StepPending {
			return skipped
		}
		return r.timedOut(i, message)
	})
}

// fail ends a run, and gives each step that has not ended its outcome, a group before its members.
// message is that of the run, unless a failed step explains it.
func (r *run) fail(message string, outcomeOf func(i int) Outcome) {
	r.terminated = true
	for i := range r.Steps {
		if !r.isFinal(i) {
			r.set(i, outcomeOf(i))
		}
	}
	r.store()
	if r.status.Phase != v1beta1.WorkflowFailed || r.status.Message == "" {
		r.status.Phase, r.status.Message = v1beta1.WorkflowFailed, message
	}
}

// timedOut returns the outcome of a step whose time is up. A group has no message of its own, so it takes a member's,
// and must be asked before its members are timed out.
func (r *run) timedOut(i int, message string) Outcome {
	last := cmp.Or(r.lastStateAmong(r.Steps[i].members), r.states[i].Message)
	return Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonTimeout, Message: withLastState(message, last)}
}

func withLastState(message, last string) string {
	if last == "" {
		return message
	}
	return message + "; last state: " + last
}

// lastStateAmong returns the name and message of the step that holds up the others: the first that has started and not ended, or
// else the first that is pending on something other than a step. It is empty if no such step has a message.
func (r *run) lastStateAmong(steps []int) string {
	pending := ""
	for _, i := range steps {
		state := r.states[i]
		if r.isFinal(i) || state.Message == "" {
			continue
		}
		last := fmt.Sprintf("step %q: %s", state.Name, state.Message)
		if state.Phase != v1beta1.StepPending {
			return last
		}
		if r.firstBlocker(i) == none {
			pending = cmp.Or(pending, last)
		}
	}
	return pending
}

// reviewFailures handles the failed steps that have suspended the run under SuspendOnFailure. They are not retried until the run is
// resumed, even though Advance goes on for a suspend step that waits for its duration. After a resume, their timeouts start again.
func (r *run) reviewFailures() {
	for i, state := range r.states {
		switch {
		case !IsFinal(state) || r.isFinal(i):
		case r.status.Suspend:
			r.needResume[i], r.suspendedOnFailure = true, true
		default:
			r.states[i].FirstExecuteTime = r.now
		}
	}
}

// timeOut fails the steps that have passed their timeout. The members of a group fail with it.
func (r *run) timeOut() {
	for i := range r.Steps {
		if deadline := r.deadlineOf(i); deadline.IsZero() || r.now.Time.Before(deadline) {
			continue
		}
		message := fmt.Sprintf("timed out after %s", r.Steps[i].Timeout)
		for _, j := range append([]int{i}, r.Steps[i].members...) {
			if !IsFinal(r.states[j]) {
				r.set(j, r.timedOut(j, message))
				r.needResume[j], r.suspendedOnFailure = true, r.suspendedOnFailure || r.SuspendOnFailure
			}
		}
	}
}

func (r *run) nextTimeout() (next time.Time) {
	for i := range r.Steps {
		if deadline := r.deadlineOf(i); !deadline.IsZero() && (next.IsZero() || deadline.Before(next)) {
			next = deadline
		}
	}
	return next
}

// deadlineOf returns the zero time for a step that cannot time out.
func (r *run) deadlineOf(i int) time.Time {
	if r.Steps[i].Timeout == "" || r.states[i].ID == "" || IsFinal(r.states[i]) {
		return time.Time{}
	}
	// Status has whole seconds, so the clock is read and compared in those.
	start, limit := r.states[i].FirstExecuteTime.Time, r.Steps[i].timeout
	if r.pausedSince != nil {
		limit += r.pausedSince(start)
	}
	return start.Add(limit + time.Second - 1).Truncate(time.Second)
}

// Pausing returns the plan with timeouts that leave out the time for which the run has been paused since a step's start.
func (p *Plan) Pausing(pausedSince func(start time.Time) time.Duration) *Plan {
	pausing := *p
	pausing.pausedSince = pausedSince
	return &pausing
}

// AsSucceeded returns the state of a run that is known to have succeeded, and whose own state is lost.
func (p *Plan) AsSucceeded(key string, skipped []string, end metav1.Time) *v1beta1.WorkflowStatus {
	run := p.Start(key, end)
	run.Phase, run.Finished, run.EndTime = v1beta1.WorkflowSucceeded, true, end
	groups := map[string]int{}
	for i, step := range p.Steps {
		state := v1beta1.SubStepStatus{ID: fmt.Sprintf("restored%d", i), Name: step.Name, Type: step.Type, Phase: v1beta1.StepSucceeded}
		if slices.Contains(skipped, step.Name) {
			state.Phase = v1beta1.StepSkipped
		}
		if group, isMember := groups[step.Group]; isMember {
			run.Steps[group].SubSteps = append(run.Steps[group].SubSteps, state)
			continue
		}
		groups[step.Name] = len(run.Steps)
		run.Steps = append(run.Steps, v1beta1.StepStatus{SubStepStatus: state})
	}
	return run
}
