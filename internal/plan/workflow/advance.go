package workflow

import (
	"fmt"
	"slices"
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
	r := p.load(status, now)
	if !status.Suspend && status.SuspendState == suspendedByHand {
		status.SuspendState = "" // KubeVela's command line resumes a run without clearing this field
	}
	// A step that has suspended itself is still tried, since its duration may be over. That must not end a person's suspension.
	suspendedByStep := slices.ContainsFunc(r.states, isSuspendedByItself) && !IsSuspendedByHand(status)
	if status.Suspend && !suspendedByStep {
		status.Phase = v1beta1.WorkflowSuspending
		return timeout
	}
	r.executor = executor
	r.reviewFailures()
	r.timeOut()
	r.visitRoots()
	for going := true; going; {
		if len(r.due) > 0 {
			going = r.runBatch()
		} else {
			going = r.failOnMissingInput()
		}
	}
	r.markPending()
	r.store()
	return r.nextTimeout()
}

// visitRoots starts the walk through the graph at the nodes that wait for no other.
func (r *run) visitRoots() {
	r.blockers = make([]int, len(r.graph.after))
	for node, earlier := range r.graph.after {
		r.blockers[node] = len(earlier)
	}
	for node, earlier := range r.graph.after {
		if len(earlier) == 0 {
			r.visit(node)
		}
	}
}

// markDone visits the nodes that were waiting only for this one.
func (r *run) markDone(node int) {
	for _, later := range r.graph.before[node] {
		r.blockers[later]--
		if r.blockers[later] == 0 {
			r.visit(later)
		}
	}
}

// visit handles a node that no longer waits for another. It makes the step due, skips it, or starts or ends its group.
func (r *run) visit(node int) {
	i := stepOf(node)
	switch {
	case r.isFinal(i):
		r.markDone(node)
	case r.needResume[i]:
	case node == endOf(i):
		r.endGroup(i)
	default:
		r.start(i)
	}
}

func (r *run) start(i int) {
	starts := r.decide(i)
	state := r.states[i]
	switch {
	case !starts && r.isFinal(i):
		r.markDone(startOf(i))
	case !starts:
	case r.Steps[i].IsGroup():
		r.startedGroups[i] = true
		r.markDone(startOf(i))
	case state.Phase != v1beta1.StepSuspending || isSuspendedByItself(state):
		r.due = append(r.due, i)
	}
}

// decide reports whether a step whose turn has come starts. If not, it marks the step as skipped or pending.
func (r *run) decide(i int) bool {
	step, state := &r.Steps[i], r.states[i]
	if step.parent != none && r.isFinal(step.parent) {
		r.set(i, skipped)
		return false
	}
	started := state.Phase != "" && state.Phase != v1beta1.StepPending
	if started || r.hasStartedMember(i) {
		return true
	}
	conditional := step.If != "" && !r.SuspendOnFailure
	preempted := !conditional && r.isPreempted(i)
	if preempted || r.isSkippedAfterRefusal(i) {
		r.set(i, skipped)
		return false
	}
	if from, missing := r.missingInput(i); missing {
		r.set(i, Outcome{Phase: v1beta1.StepPending, Message: pendingOnInput + from})
		r.needInput = append(r.needInput, i)
		return false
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

// missingInput returns the first input of a step that is not set, and that a step may still set.
func (r *run) missingInput(i int) (from string, missing bool) {
	for _, from := range r.graph.awaited[i] {
		if !r.haveProducersEnded(from) && !r.executor.HasInput(from) {
			return from, true
		}
	}
	return "", false
}

// endGroup ends a group whose members have all ended. One that has outputs is made due instead, so that the executor saves them.
func (r *run) endGroup(i int) {
	outcome := r.groupOutcome(i)
	if outcome.Phase == v1beta1.StepSucceeded && len(r.Steps[i].Outputs) > 0 {
		r.due = append(r.due, i)
		return
	}
	r.set(i, outcome)
	r.markDone(endOf(i))
}

// runBatch tries the steps that are due, and makes due those that waited for them. It reports whether to go on.
func (r *run) runBatch() bool {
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
		r.unsaved = false
		saved := r.executor.Checkpoint()
		if !saved {
			return false
		}
	}
	for n, outcome := range r.executor.Execute(tasks) {
		i := due[n]
		r.set(i, outcome)
		r.terminated = r.terminated || outcome.Reason == v1beta1.StepReasonTerminate
		failedForGood := outcome.Phase == v1beta1.StepFailed && outcome.Reason != v1beta1.StepReasonExecute
		r.suspendedOnFailure = r.suspendedOnFailure || r.SuspendOnFailure && failedForGood
		r.unsaved = r.unsaved || r.isFinal(i) && r.Steps[i].RunsTemplate()
	}
	for _, i := range due {
		if node := startOf(i); r.isFinal(i) {
			if r.Steps[i].IsGroup() {
				node = endOf(i)
			}
			r.markDone(node)
		}
	}
	r.recheckInputs()
	return true
}

// recheckInputs looks again at the steps that wait for a variable.
func (r *run) recheckInputs() {
	waiting := r.needInput
	r.needInput = nil
	for _, i := range waiting {
		r.visit(startOf(i))
	}
}

// failOnMissingInput fails the first step that waits for a variable when no step is left that could give it. It reports whether to go on.
func (r *run) failOnMissingInput() bool {
	if len(r.needInput) == 0 {
		return false
	}
	r.recheckInputs()
	if len(r.due) > 0 || len(r.needInput) == 0 {
		return true
	}
	for i, state := range r.states {
		inProgress := state.Phase != "" && (state.Phase != v1beta1.StepPending || r.undecided[i])
		if inProgress && !r.isFinal(i) && !r.Steps[i].IsGroup() {
			return false
		}
	}
	i := r.needInput[0]
	from, missing := r.missingInput(i)
	if !missing {
		return true // The recheck has just skipped the last step that could have set it, so the next one lets this step go on.
	}
	r.needInput = r.needInput[1:]
	r.set(i, Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonInput, Message: fmt.Sprintf("no step has given the input %q", from)})
	r.suspendedOnFailure = r.SuspendOnFailure
	if r.isFinal(i) {
		r.markDone(startOf(i))
	}
	return !r.suspendedOnFailure
}

// RunsTemplate reports whether the step is that of a definition.
func (s *Step) RunsTemplate() bool { return s.Applies == nil && !s.IsGroup() && s.Type != TypeSuspend }

// isPreempted reports whether what came before keeps a step without a condition from running.
func (r *run) isPreempted(i int) bool {
	step := &r.Steps[i]
	if r.terminated {
		return step.parent == none || r.Steps[step.parent].If == ""
	}
	if len(step.dependencies) > 0 {
		return slices.ContainsFunc(step.dependencies, r.isUnsuccessful)
	}
	return r.followsFailure(i)
}

// isUnsuccessful reports whether a step that has ended, or any step that it depends on, did not succeed.
func (r *run) isUnsuccessful(i int) bool {
	return r.unsuccessful.of(i, func() bool {
		return r.states[i].Phase != v1beta1.StepSucceeded || slices.ContainsFunc(r.Steps[i].dependencies, r.isUnsuccessful)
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
