package workflow

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Abort ends a run that cannot succeed before anything is applied. step names the step at fault, if one is.
func (p *Plan) Abort(status *v1beta1.WorkflowStatus, now metav1.Time, step, message string) {
	p.end(status, now, message, func(_ v1beta1.SubStepStatus, name string) Outcome {
		if name == step {
			return Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonRendering, Message: message}
		}
		return skipped
	})
}

// Expire fails a run that has passed its deadline, and says which steps it was waiting for.
func (p *Plan) Expire(status *v1beta1.WorkflowStatus, now metav1.Time, message string) {
	p.end(status, now, message, func(state v1beta1.SubStepStatus, _ string) Outcome {
		if state.Phase == "" || state.Phase == v1beta1.StepPending {
			return skipped
		}
		return timedOut(state, message)
	})
}

func (p *Plan) end(status *v1beta1.WorkflowStatus, now metav1.Time, message string, outcomeOf func(v1beta1.SubStepStatus, string) Outcome) {
	r := p.resume(status, now)
	r.stopped = true
	for i := range p.Steps {
		if !r.isFinal(i) {
			r.set(i, outcomeOf(r.states[i], p.Steps[i].Name))
		}
	}
	r.store()
	if status.Phase != v1beta1.WorkflowFailed || status.Message == "" {
		status.Phase, status.Message = v1beta1.WorkflowFailed, message
	}
}

func timedOut(state v1beta1.SubStepStatus, message string) Outcome {
	if state.Message != "" {
		message += "; last state: " + state.Message
	}
	return Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonTimeout, Message: message}
}

// reviewFailures deals with the failures that have suspended the run. Until it is resumed they are not tried again,
// though another step's own suspension has it evaluated. After that, each has its whole time anew.
func (r *run) reviewFailures() {
	for i, state := range r.states {
		switch {
		case !IsFinal(state) || r.isFinal(i):
		case r.status.Suspend:
			r.held[i], r.stalled = true, true
		default:
			r.states[i].FirstExecuteTime = r.now
		}
	}
}

// timeOut fails the steps that have had their time. A group takes its members with it.
func (r *run) timeOut() {
	for i := range r.Steps {
		if deadline := r.deadlineOf(i); deadline.IsZero() || r.now.Time.Before(deadline) {
			continue
		}
		message := fmt.Sprintf("timed out after %s", r.Steps[i].Timeout)
		for _, j := range append([]int{i}, r.Steps[i].members...) {
			if !IsFinal(r.states[j]) {
				r.set(j, timedOut(r.states[j], message))
				r.held[j], r.stalled = true, r.stalled || r.SuspendOnFailure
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
	return r.states[i].FirstExecuteTime.Add(r.Steps[i].timeout + time.Second - 1).Truncate(time.Second)
}
