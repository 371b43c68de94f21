package workflow

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// This file has the edits to status by which a command line suspends, resumes, terminates or restarts a run. After an error the status is as it was.

// ErrNoRun means that status has no run.
var ErrNoRun = errors.New("the workflow has not started")

// suspendedByHand in suspendState tells a person's suspension from a step's, since both set the same flag.
const suspendedByHand = "Manual"

// IsSuspendedByHand reports whether Suspend holds the run.
func IsSuspendedByHand(status *v1beta1.WorkflowStatus) bool {
	return status.Suspend && status.SuspendState == suspendedByHand
}

// Suspend holds a run until it is resumed, and marks its running steps. With a name it marks only that step, or that group's members.
func Suspend(status *v1beta1.WorkflowStatus, name string) error {
	if err := requireUnfinished(status); err != nil {
		return err
	}
	if err := movePhase(status, name, v1beta1.StepRunning, v1beta1.StepSuspending); err != nil {
		return err
	}
	status.Suspend, status.SuspendState = true, suspendedByHand
	return nil
}

// Resume lets a suspended run go on. With a name it lets only that step go on, or that group's members.
func Resume(status *v1beta1.WorkflowStatus, name string) error {
	if err := requireUnfinished(status); err != nil {
		return err
	}
	// A failure sets Terminated too, and a step that runs despite it may still suspend.
	waiting := slices.ContainsFunc(statesIn(status, ""), func(state *v1beta1.SubStepStatus) bool { return state.Phase == v1beta1.StepSuspending })
	if status.Terminated && !waiting {
		return errors.New("the workflow is terminated; restart it instead")
	}
	if err := movePhase(status, name, v1beta1.StepSuspending, v1beta1.StepRunning); err != nil {
		return err
	}
	status.Suspend, status.SuspendState = false, ""
	return nil
}

// Terminate fails the steps in flight. The controller then skips the rest, except those that always run or deal with the termination.
func Terminate(status *v1beta1.WorkflowStatus) error {
	if err := requireUnfinished(status); err != nil {
		return err
	}
	for _, state := range statesIn(status, "") {
		if state.Phase != v1beta1.StepPending && !IsFinal(*state) {
			state.Phase, state.Reason = v1beta1.StepFailed, v1beta1.StepReasonTerminate
		}
	}
	status.Terminated, status.Suspend, status.SuspendState = true, false, ""
	return nil
}

// RestartFrom makes a run forget a step and all that come after it, so that they run again. It returns their names.
// What a termination has cut short is forgotten too, or the run would still count as terminated.
func (p *Plan) RestartFrom(status *v1beta1.WorkflowStatus, name string, now metav1.Time) (forgotten []string, err error) {
	if status == nil {
		return nil, ErrNoRun
	}
	states := States(status)
	switch state, reached := states[name]; {
	case !slices.ContainsFunc(p.Steps, func(step Step) bool { return step.Name == name }):
		return nil, fmt.Errorf("the workflow has no step %q", name)
	case !reached || state.Phase == v1beta1.StepPending || state.Phase == v1beta1.StepSkipped:
		return nil, fmt.Errorf("step %q has not run; restart from one that has", name)
	}
	stopped := status.Phase == v1beta1.WorkflowTerminated ||
		slices.ContainsFunc(statesIn(status, ""), func(state *v1beta1.SubStepStatus) bool { return state.Reason == v1beta1.StepReasonTerminate })
	again := make([]bool, len(p.graph.before))
	for i := range p.Steps {
		step, state := &p.Steps[i], states[p.Steps[i].Name]
		switch {
		case step.Name == name, stopped && state.Phase == v1beta1.StepSkipped, state.Reason == v1beta1.StepReasonTerminate && !step.IsGroup():
			p.graph.markFrom(startOf(i), again)
		case state.Reason == v1beta1.StepReasonTerminate:
			p.graph.markFrom(endOf(i), again)
		}
	}
	gone, reopened := map[string]bool{}, map[string]bool{}
	for i, step := range p.Steps {
		gone[step.Name], reopened[step.Name] = again[startOf(i)], again[endOf(i)]
		if _, reached := states[step.Name]; reached && gone[step.Name] {
			forgotten = append(forgotten, step.Name)
		}
	}
	status.Steps = slices.DeleteFunc(status.Steps, func(step v1beta1.StepStatus) bool { return gone[step.Name] })
	for i := range status.Steps {
		if group := &status.Steps[i]; reopened[group.Name] {
			group.SubSteps = slices.DeleteFunc(group.SubSteps, func(member v1beta1.SubStepStatus) bool { return gone[member.Name] })
			group.Phase, group.Reason, group.Message, group.FirstExecuteTime, group.LastExecuteTime = v1beta1.StepRunning, "", "", now, now
		}
	}
	reopen(status, now)
	return forgotten, nil
}

// Continue makes the step at that position, which has succeeded, wait again. Those after it keep their results.
func (p *Plan) Continue(status *v1beta1.WorkflowStatus, position int, now metav1.Time) {
	step := &p.Steps[position]
	for _, state := range statesIn(status, "") {
		switch {
		case state.Name == step.Name:
			state.Reason = v1beta1.StepReasonWait
		case step.parent == none || state.Name != p.Steps[step.parent].Name:
			continue
		}
		state.Phase, state.Message, state.FirstExecuteTime, state.LastExecuteTime = v1beta1.StepRunning, "", now, now
	}
	reopen(status, now)
}

func reopen(status *v1beta1.WorkflowStatus, now metav1.Time) {
	if status.Finished {
		status.StartTime = now // a release policy's deadline is counted from here
	}
	status.Phase, status.Message, status.EndTime = v1beta1.WorkflowExecuting, "", metav1.Time{}
	status.Finished, status.Terminated, status.Suspend, status.SuspendState = false, false, false, ""
}

// markFrom marks a node and all that wait for it.
func (g *graph) markFrom(node int, marked []bool) {
	if !marked[node] {
		marked[node] = true
		for _, later := range g.before[node] {
			g.markFrom(later, marked)
		}
	}
}

func requireUnfinished(status *v1beta1.WorkflowStatus) error {
	switch {
	case status == nil:
		return ErrNoRun
	case status.Finished:
		return fmt.Errorf("the workflow has already ended as %s", status.Phase)
	}
	return nil
}

// movePhase moves steps from one phase to another. A step that is named must be in one of the two.
func movePhase(status *v1beta1.WorkflowStatus, name string, from, to v1beta1.StepPhase) error {
	states := statesIn(status, name)
	switch {
	case name == "":
	case len(states) == 0:
		return fmt.Errorf("the workflow has not reached a step %q", name)
	case !slices.ContainsFunc(states, func(state *v1beta1.SubStepStatus) bool { return state.Phase == from || state.Phase == to }):
		return fmt.Errorf("step %q is %s, not %s", name, states[0].Phase, from)
	}
	for _, state := range states {
		if state.Phase == from {
			state.Phase = to
		}
	}
	return nil
}

// statesIn points at the state of the named step and those of its members, or at all if there is no name.
func statesIn(status *v1beta1.WorkflowStatus, name string) (states []*v1beta1.SubStepStatus) {
	for i := range status.Steps {
		step := &status.Steps[i]
		whole := name == "" || step.Name == name
		if whole {
			states = append(states, &step.SubStepStatus)
		}
		for j := range step.SubSteps {
			if whole || step.SubSteps[j].Name == name {
				states = append(states, &step.SubSteps[j])
			}
		}
	}
	return states
}
