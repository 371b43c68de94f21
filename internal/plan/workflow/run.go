package workflow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

const (
	stepIDLength   = 10
	pendingOnInput = "Pending on Input: "
	// skippedForError starts the message of a step that vela-core, or Mizzen 0.1, skipped because its "if" had no value.
	skippedForError = "pre check error: "
	// suspendedByFailure is vela-core's wording, which tools look for.
	suspendedByFailure = "The workflow suspends automatically because the failed times of steps have reached the limit"
)

var skipped = Outcome{Phase: v1beta1.StepSkipped, Reason: v1beta1.StepReasonSkip}

// run is a plan with the state of each step, by position, for the length of one call.
type run struct {
	*Plan
	status   *v1beta1.WorkflowStatus
	now      metav1.Time
	executor Executor
	states   []v1beta1.SubStepStatus

	// blockers counts, for each node of the graph, the nodes that it still waits for.
	blockers []int
	// due steps are tried in the next batch. Those in needInput wait for a variable to be set.
	due, needInput []int
	// startedGroups have let their members start. undecided steps have a condition that could not be evaluated yet.
	startedGroups, undecided map[int]bool
	// These cache the answers of isUnsuccessful, followsFailure and follows.
	unsuccessful, afterFailure, afterAnyFailure, afterRefusal memo
	// needResume has the steps that have failed, and wait for the run to be resumed.
	needResume map[int]bool
	// terminated is set once a user or a step has terminated the run, and suspendedOnFailure once a failure has suspended it.
	terminated, suspendedOnFailure bool
	// unsaved is set while status lacks something that a crash must not lose.
	unsaved bool
}

// load reads the stored state of a run.
func (p *Plan) load(status *v1beta1.WorkflowStatus, now metav1.Time) *run {
	stored := States(status)
	r := &run{
		Plan: p, status: status, now: now, states: make([]v1beta1.SubStepStatus, len(p.Steps)),
		startedGroups: map[int]bool{}, undecided: map[int]bool{}, needResume: map[int]bool{}, unsuccessful: memo{}, afterFailure: memo{},
		afterAnyFailure: memo{}, afterRefusal: memo{},
	}
	for i := range p.Steps {
		r.states[i] = stored[p.Steps[i].Name]
		r.terminated = r.terminated || r.states[i].Reason == v1beta1.StepReasonTerminate
	}
	// Terminated is also set by a failure. With no failed step to explain it, a command line has set it while no step was running.
	failed := slices.ContainsFunc(r.states, func(state v1beta1.SubStepStatus) bool { return state.Phase == v1beta1.StepFailed && IsFinal(state) })
	r.terminated = r.terminated || status.Terminated && (!failed || p.SuspendOnFailure)
	return r
}

// States returns the state of each step and sub-step that a run has reached, by name.
func States(status *v1beta1.WorkflowStatus) map[string]v1beta1.SubStepStatus {
	if status == nil {
		return nil
	}
	states := make(map[string]v1beta1.SubStepStatus, len(status.Steps))
	for _, step := range status.Steps {
		states[step.Name] = step.SubStepStatus
		for _, member := range step.SubSteps {
			states[member.Name] = member
		}
	}
	return states
}

// IsFinal reports whether a step will not be tried again, unless failures suspend the run.
func IsFinal(state v1beta1.SubStepStatus) bool {
	return state.Phase == v1beta1.StepSucceeded || state.Phase == v1beta1.StepSkipped ||
		state.Phase == v1beta1.StepFailed && state.Reason != v1beta1.StepReasonExecute
}

// Succeeded reports whether a run has ended well.
func Succeeded(status *v1beta1.WorkflowStatus) bool {
	return status != nil && status.Finished && status.Phase == v1beta1.WorkflowSucceeded
}

// StepSkippedByError names the first step of a stored run that was skipped only for an error in its condition, if there is one.
func StepSkippedByError(status *v1beta1.WorkflowStatus) string {
	if status == nil {
		return ""
	}
	for _, state := range statesIn(status, "") {
		if state.Phase == v1beta1.StepSkipped && strings.HasPrefix(state.Message, skippedForError) {
			return state.Name
		}
	}
	return ""
}

func isSuspendedByItself(state v1beta1.SubStepStatus) bool {
	return state.Phase == v1beta1.StepSuspending && state.Reason == v1beta1.StepReasonSuspend
}

func (r *run) isFinal(i int) bool {
	state := r.states[i]
	retriedOnResume := r.SuspendOnFailure && !r.terminated
	if state.Phase == v1beta1.StepFailed && retriedOnResume {
		return false
	}
	return IsFinal(state)
}

// task returns a step for the executor. It gives the step an ID if it has none, since the step's results are stored under that.
func (r *run) task(i int) Task {
	if r.states[i].ID == "" {
		r.set(i, Outcome{Phase: v1beta1.StepPending})
	}
	task := Task{Step: &r.Steps[i], Status: r.states[i]}
	for _, input := range task.Inputs {
		if producers := r.graph.names.producersOf(input.From); len(producers) > 0 {
			if task.Producers == nil {
				task.Producers = map[string]bool{}
			}
			task.Producers[input.From] = slices.ContainsFunc(producers, func(j int) bool { return r.states[j].Phase == v1beta1.StepSucceeded })
		}
	}
	return task
}

func (r *run) haveProducersEnded(from string) bool {
	producers := r.graph.names.producersOf(from)
	return len(producers) > 0 && !slices.ContainsFunc(producers, func(i int) bool { return !r.isFinal(i) })
}

// statusReference matches a use of "status" in a condition, with the name of the step if that is spelt out.
var statusReference = regexp.MustCompile(`\bstatus\b(?:\["([^"\\]+)"\]|\.([\w-]+))?`)

// readBy returns the steps that a step's condition can read. Giving it all of them would take quadratic time.
func (r *run) readBy(step *Step) (positions []int) {
	for _, match := range statusReference.FindAllStringSubmatch(step.If, -1) {
		if name := match[1] + match[2]; name == "" {
			positions = make([]int, len(r.states))
			for i := range positions {
				positions[i] = i
			}
			break
		} else if i, known := r.graph.names.byName[name]; known {
			positions = append(positions, i)
		}
	}
	return slices.DeleteFunc(positions, func(i int) bool { return r.states[i].ID == "" })
}

func (r *run) statesAt(positions []int) (states []v1beta1.SubStepStatus) {
	for _, i := range positions {
		states = append(states, r.states[i])
	}
	return states
}

func (r *run) hasStartedMember(i int) bool {
	return slices.ContainsFunc(r.Steps[i].members, func(member int) bool { return r.states[member].ID != "" })
}

// set leaves the times alone when nothing else changes, so that waiting costs no write.
func (r *run) set(i int, outcome Outcome) {
	state := &r.states[i]
	if state.ID == "" {
		*state = v1beta1.SubStepStatus{ID: rand.String(stepIDLength), Name: r.Steps[i].Name, Type: r.Steps[i].Type, FirstExecuteTime: r.now}
	}
	if (Outcome{state.Phase, state.Reason, state.Message}) != outcome {
		state.Phase, state.Reason, state.Message, state.LastExecuteTime = outcome.Phase, outcome.Reason, outcome.Message, r.now
	}
}

// groupOutcome returns the state of a group from those of its members.
func (r *run) groupOutcome(group int) Outcome {
	members := r.Steps[group].members
	first := func(is func(i int) bool) int { return slices.IndexFunc(members, is) }
	in := func(phase v1beta1.StepPhase) func(int) bool {
		return func(i int) bool { return r.states[i].Phase == phase }
	}
	switch {
	case first(in(v1beta1.StepSuspending)) >= 0:
		return Outcome{Phase: v1beta1.StepSuspending}
	case first(func(i int) bool { return !r.isFinal(i) && r.states[i].Phase != v1beta1.StepPending }) >= 0:
		return Outcome{Phase: v1beta1.StepRunning}
	case first(in(v1beta1.StepPending)) >= 0:
		return Outcome{Phase: v1beta1.StepPending}
	case first(in(v1beta1.StepFailed)) >= 0:
		return Outcome{Phase: v1beta1.StepFailed, Reason: r.states[members[first(in(v1beta1.StepFailed))]].Reason}
	case len(members) > 0 && first(in(v1beta1.StepSucceeded)) < 0:
		return skipped
	default:
		return Outcome{Phase: v1beta1.StepSucceeded}
	}
}

// firstBlocker returns a step that must end before this one starts and has not, or none.
func (r *run) firstBlocker(i int) int {
	for _, node := range r.graph.after[startOf(i)] {
		if blocker := stepOf(node); node == endOf(blocker) && !r.isFinal(blocker) {
			return blocker
		}
	}
	return none
}

// markPending shows what each blocked step waits for. A step is listed in status only once its turn in the order has come.
func (r *run) markPending() {
	for i := range r.Steps {
		step := &r.Steps[i]
		blocked := r.blockers[startOf(i)] > 0 && !r.isFinal(i) && !r.needResume[i]
		previousEnded := step.previous == none || r.isFinal(step.previous)
		groupStarted := step.parent == none || r.startedGroups[step.parent]
		if !blocked || !previousEnded || !groupStarted {
			continue
		}
		blocker := r.firstBlocker(i)
		if blocker == none {
			continue
		}
		message := "Pending on DependsOn: " + r.Steps[blocker].Name
		if from, gives := r.graph.producers[i][blocker]; gives && !slices.Contains(step.dependencies, blocker) {
			message = pendingOnInput + from
		}
		r.set(i, Outcome{Phase: v1beta1.StepPending, Message: message})
	}
}

// store writes the states into status.
func (r *run) store() {
	for group := range r.startedGroups {
		// A group whose members are done is ended by endGroup, or by saving its outputs.
		if outcome := r.groupOutcome(group); !r.isFinal(group) && !IsFinal(v1beta1.SubStepStatus{Phase: outcome.Phase, Reason: outcome.Reason}) {
			r.set(group, outcome)
		} else if r.states[group].ID == "" {
			r.set(group, Outcome{Phase: v1beta1.StepRunning})
		}
	}
	status := r.status
	status.Steps, status.Finished, status.Suspend = nil, true, r.suspendedOnFailure
	for i, state := range r.states {
		status.Finished = status.Finished && r.isFinal(i)
		status.Suspend = status.Suspend || state.Phase == v1beta1.StepSuspending
		switch {
		case state.ID == "":
		case r.Steps[i].parent == none:
			status.Steps = append(status.Steps, v1beta1.StepStatus{SubStepStatus: state})
		default:
			group := &status.Steps[len(status.Steps)-1]
			group.SubSteps = append(group.SubSteps, state)
		}
	}
	r.setPhase()
}

// setPhase works out the phase and message of the run from its steps.
func (r *run) setPhase() {
	status, ending := r.status, v1beta1.WorkflowSucceeded
	status.Message = ""
	if r.terminated {
		ending = v1beta1.WorkflowTerminated
	}
	for i, state := range r.states {
		failed := state.Phase == v1beta1.StepFailed && r.isFinal(i) && state.Reason != v1beta1.StepReasonTerminate
		if !failed {
			continue
		}
		ending = v1beta1.WorkflowFailed
		explainedByMember := r.Steps[i].IsGroup() && state.Message == ""
		if status.Message == "" && !explainedByMember {
			status.Message = fmt.Sprintf("step %q failed: %s", state.Name, state.Message)
		}
	}
	status.Terminated = status.Terminated || ending != v1beta1.WorkflowSucceeded
	switch {
	case status.Finished:
		status.Phase, status.EndTime, status.Suspend = ending, r.now, false
	case r.suspendedOnFailure:
		status.Phase, status.Message = v1beta1.WorkflowSuspending, suspendedByFailure
	case status.Suspend:
		status.Phase = v1beta1.WorkflowSuspending
	default:
		status.Phase = v1beta1.WorkflowExecuting
	}
}
