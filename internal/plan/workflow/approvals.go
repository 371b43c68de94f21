package workflow

import (
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// After an ordinary failure, only the steps without an "if" are skipped. That is not enough after what this file calls a refusal:
// an approval that was not given, a time-out, an "if" that could not be evaluated, or a termination. A deploy step would still run
// if its "if" is about something else, or if it depends only on an earlier step. So after a refusal, only steps that handle it run.

// isSkippedAfterRefusal reports whether a step comes after a refusal, and does not handle it.
func (r *run) isSkippedAfterRefusal(i int) bool {
	step := &r.Steps[i]
	stopped := r.terminated && (step.parent == none || r.Steps[step.parent].If == "")
	if r.SuspendOnFailure || step.If == ConditionAlways {
		return false
	}
	if !stopped && !r.followsRefusal(i) {
		return false
	}
	if step.If == "" {
		return !slices.ContainsFunc(step.dependencies, r.hasHandledRefusal)
	}
	return !slices.ContainsFunc(r.readBy(step), func(j int) bool {
		state := r.states[j]
		return state.Phase == v1beta1.StepFailed || state.Reason == v1beta1.StepReasonTerminate || r.hasHandledRefusal(j)
	})
}

// hasHandledRefusal reports whether a step has run because of a refusal. Steps that depend on it then count as handling it too.
func (r *run) hasHandledRefusal(i int) bool {
	return r.states[i].Phase == v1beta1.StepSucceeded && r.Steps[i].If != ConditionAlways && r.followsRefusal(i)
}

func (r *run) followsRefusal(i int) bool { return r.follows(i, r.afterRefusal, r.isRefusal) }

// follows reports whether any step before this one, in their order or by dependsOn, satisfies is.
func (r *run) follows(i int, known memo, is func(int) bool) bool {
	return known.of(i, func() bool {
		step := &r.Steps[i]
		counts := func(j int) bool { return j != none && (is(j) || r.follows(j, known, is)) }
		return counts(step.previous) || slices.ContainsFunc(step.dependencies, counts)
	})
}

// isRefusal reports whether a step, or a member of a group, has ended in a refusal.
func (r *run) isRefusal(i int) bool {
	step, state := &r.Steps[i], r.states[i]
	switch state.Reason {
	case v1beta1.StepReasonTimeout, v1beta1.StepReasonCondition, v1beta1.StepReasonTerminate:
		return true
	}
	if state.Phase == v1beta1.StepSkipped {
		// An approval that was skipped because an earlier step failed was never given.
		return step.If == "" && r.asksForApproval(i) && r.follows(i, r.afterAnyFailure, r.hasFailed)
	}
	return step.Type == TypeSuspend && r.hasFailed(i) || slices.ContainsFunc(step.members, r.isRefusal)
}

func (r *run) hasFailed(i int) bool { return r.states[i].Phase == v1beta1.StepFailed }

func (r *run) asksForApproval(i int) bool {
	step := &r.Steps[i]
	var deploy struct {
		Auto *bool `json:"auto"`
	}
	isManual := step.Type == TypeDeploy && decodeProperties(step.Properties, &deploy) == nil && deploy.Auto != nil && !*deploy.Auto
	return step.Type == TypeSuspend || isManual || slices.ContainsFunc(step.members, r.asksForApproval)
}
