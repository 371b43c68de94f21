package workflow

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Outcome is the state in which one try leaves a step.
type Outcome struct {
	Phase   v1beta1.StepPhase
	Reason  v1beta1.StepReason
	Message string
}

// Task is a step that is due, with its state so far. The phase is empty or pending the first time.
// A step that suspended itself and has since been resumed is running, with the reason Suspend.
type Task struct {
	*Step
	Status v1beta1.SubStepStatus
	// Producers says, for each input that steps have as an output, whether one of them has succeeded and so has given it.
	Producers map[string]bool
}

// Executor does the work of steps.
type Executor interface {
	// HasInput reports whether a variable exists yet. It is not asked about one that a single step gives:
	// that step has ended before the task is due, and if it gave nothing, the value is null.
	HasInput(from string) bool
	// Decide evaluates a step's "if". states holds the steps that have been reached, of those that it may read.
	// If the step is not to start, the outcome says what becomes of it: ended, or pending to be asked again.
	Decide(task Task, states []v1beta1.SubStepStatus) (start bool, otherwise Outcome)
	// Execute tries steps that do not depend on each other, and returns an outcome for each, in order. It gets them
	// together so that it can batch its writes. It gets a group only to save its outputs, once its members have succeeded.
	Execute(tasks []Task) []Outcome
	// Checkpoint stores the status. It is called where a crash would otherwise repeat a template, or give it another ID.
	// If it reports false, nothing more is tried.
	Checkpoint() bool
}

// Start returns the state of a new run.
func (p *Plan) Start(key string, now metav1.Time) *v1beta1.WorkflowStatus {
	return &v1beta1.WorkflowStatus{
		AppRevision: key,
		Mode:        fmt.Sprintf("%s-%s", p.modes.Steps, p.modes.SubSteps),
		Phase:       v1beta1.WorkflowExecuting,
		StartTime:   now,
	}
}

// Advance tries each step that is due once, those that become due on the way included, and updates status.
// It returns when the next step times out, if one will. It takes time linear in the steps and their dependencies.
func (p *Plan) Advance(status *v1beta1.WorkflowStatus, now metav1.Time, executor Executor) (timeout time.Time) {
	if status.Finished {
		return timeout
	}
	r := p.resume(status, now)
	if !status.Suspend && status.SuspendState == suspendedByHand {
		status.SuspendState = "" // KubeVela's command line resumes without knowing it
	}
	// A step that has suspended itself may be waiting for its time, which must not end a person's suspension.
	if IsSuspendedByHand(status) || status.Suspend && !slices.ContainsFunc(r.states, isSuspendedByItself) {
		status.Phase = v1beta1.WorkflowSuspending
		return timeout
	}
	r.executor = executor
	r.reviewFailures()
	r.timeOut()
	r.release()
	for going := true; going; {
		if len(r.due) > 0 {
			going = r.wave()
		} else {
			going = r.failStarved()
		}
	}
	r.markPending()
	r.store()
	return r.nextTimeout()
}

// release makes due whatever waits for nothing.
func (r *run) release() {
	r.blockers = make([]int, len(r.graph.after))
	for node, earlier := range r.graph.after {
		r.blockers[node] = len(earlier)
	}
	for node, earlier := range r.graph.after {
		if len(earlier) == 0 {
			r.reach(node)
		}
	}
}

// pass lets the nodes after one go on.
func (r *run) pass(node int) {
	for _, later := range r.graph.before[node] {
		if r.blockers[later]--; r.blockers[later] == 0 {
			r.reach(later)
		}
	}
}

// reach deals with a node that no longer waits for another.
func (r *run) reach(node int) {
	i := stepOf(node)
	step := &r.Steps[i]
	switch {
	case r.isFinal(i):
	case r.held[i]:
		return
	case node == endOf(i):
		if !r.close(i) {
			return
		}
	case !r.mayStart(i):
		if !r.isFinal(i) {
			return
		}
	case step.IsGroup():
		r.opened[i] = true
	default:
		if state := r.states[i]; state.Phase != v1beta1.StepSuspending || isSuspendedByItself(state) {
			r.due = append(r.due, i)
		}
		return
	}
	r.pass(node)
}

// mayStart decides on a step whose turn has come. If it reports false, the step is skipped or pending.
func (r *run) mayStart(i int) bool {
	step, state := &r.Steps[i], r.states[i]
	if step.parent != none && r.isFinal(step.parent) {
		r.set(i, skipped)
		return false
	}
	if state.Phase != "" && state.Phase != v1beta1.StepPending || r.hasStartedMember(i) {
		return true
	}
	conditional := step.If != "" && !r.SuspendOnFailure
	if !conditional && r.isPreempted(i) || r.isBarred(i) {
		r.set(i, skipped)
		return false
	}
	for _, from := range r.graph.awaited[i] {
		if !r.haveProducersEnded(from) && !r.executor.HasInput(from) {
			r.set(i, Outcome{Phase: v1beta1.StepPending, Message: pendingOnInput + from})
			r.starved = append(r.starved, i)
			return false
		}
	}
	if !conditional || step.If == ConditionAlways {
		return true
	}
	start, otherwise := r.executor.Decide(r.task(i), r.statesAt(r.readBy(step)))
	if !start {
		r.set(i, otherwise)
		r.undecided[i] = !r.isFinal(i)
	}
	return start
}

// close ends a group whose members have all ended. It reports false if its outputs are yet to be saved.
func (r *run) close(i int) bool {
	outcome := r.summarise(i)
	if outcome.Phase == v1beta1.StepSucceeded && len(r.Steps[i].Outputs) > 0 {
		r.due = append(r.due, i)
		return false
	}
	r.set(i, outcome)
	return true
}

// wave tries the steps that are due, and makes due those that waited for them. It reports whether to go on.
func (r *run) wave() bool {
	due := r.due
	r.due = nil
	slices.Sort(due)
	tasks := make([]Task, len(due))
	for n, i := range due {
		r.unsaved = r.unsaved || r.states[i].ID == "" && r.Steps[i].RunsTemplate()
		tasks[n] = r.task(i)
	}
	if r.unsaved {
		r.store()
		if r.unsaved = false; !r.executor.Checkpoint() {
			return false
		}
	}
	for n, outcome := range r.executor.Execute(tasks) {
		i := due[n]
		r.set(i, outcome)
		r.stopped = r.stopped || outcome.Reason == v1beta1.StepReasonTerminate
		r.stalled = r.stalled || r.SuspendOnFailure && outcome.Phase == v1beta1.StepFailed && outcome.Reason != v1beta1.StepReasonExecute
		r.unsaved = r.unsaved || r.isFinal(i) && r.Steps[i].RunsTemplate()
	}
	for _, i := range due {
		if node := startOf(i); r.isFinal(i) {
			if r.Steps[i].IsGroup() {
				node = endOf(i)
			}
			r.pass(node)
		}
	}
	r.feedStarved()
	return true
}

// feedStarved looks again at the steps that wait for a variable.
func (r *run) feedStarved() {
	starved := r.starved
	r.starved = nil
	for _, i := range starved {
		r.reach(startOf(i))
	}
}

// failStarved fails the first step that waits for a variable when no step is left that could give it. It reports whether to go on.
func (r *run) failStarved() bool {
	if len(r.starved) == 0 {
		return false
	}
	if r.feedStarved(); len(r.due) > 0 || len(r.starved) == 0 {
		return true
	}
	for i, state := range r.states {
		if !r.isFinal(i) && !r.Steps[i].IsGroup() && state.Phase != "" && (state.Phase != v1beta1.StepPending || r.undecided[i]) {
			return false
		}
	}
	i := r.starved[0]
	r.starved = r.starved[1:]
	from := strings.TrimPrefix(r.states[i].Message, pendingOnInput)
	r.set(i, Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonInput, Message: fmt.Sprintf("no step has given the input %q", from)})
	if r.stalled = r.SuspendOnFailure; r.isFinal(i) {
		r.pass(startOf(i))
	}
	return !r.stalled
}

// RunsTemplate reports whether the step is that of a definition.
func (s *Step) RunsTemplate() bool { return s.Target == nil && !s.IsGroup() && s.Type != TypeSuspend }

// isPreempted reports whether what came before keeps a step without a condition from running.
func (r *run) isPreempted(i int) bool {
	step := &r.Steps[i]
	if r.stopped {
		return step.parent == none || r.Steps[step.parent].If == ""
	}
	if len(step.dependencies) > 0 {
		return slices.ContainsFunc(step.dependencies, r.isSpoiled)
	}
	return r.followsFailure(i)
}

// isSpoiled reports whether a step that has ended, or any that it depends on, did not succeed.
func (r *run) isSpoiled(i int) bool {
	return r.spoiled.of(i, func() bool {
		return r.states[i].Phase != v1beta1.StepSucceeded || slices.ContainsFunc(r.Steps[i].dependencies, r.isSpoiled)
	})
}

// followsFailure reports whether, step by step, any step before this one has failed.
func (r *run) followsFailure(i int) bool {
	return r.afterFailure.of(i, func() bool {
		previous := r.Steps[i].previous
		return previous != none && (r.states[previous].Phase == v1beta1.StepFailed || r.followsFailure(previous))
	})
}

// memo keeps an answer about each step, so that a long chain is walked once.
type memo map[int]bool

func (m memo) of(i int, work func() bool) bool {
	answer, known := m[i]
	if !known {
		answer = work()
		m[i] = answer
	}
	return answer
}
