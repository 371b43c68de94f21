package workflow

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
)

const stepIDLength = 10

// Outcome is the state in which one try leaves a step.
type Outcome struct {
	Phase   v1beta1.StepPhase
	Reason  v1beta1.StepReason
	Message string
}

// Task is a step that is due, with its state so far. The phase is empty or pending the first time.
type Task struct {
	*Step
	Status v1beta1.SubStepStatus
}

// Executor tries steps that do not depend on each other, and returns an outcome for each, in order.
// It gets them together so that it can batch its writes.
type Executor func(tasks []Task) []Outcome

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
// It takes time linear in the steps and their dependencies.
func (p *Plan) Advance(status *v1beta1.WorkflowStatus, now metav1.Time, execute Executor) {
	if status.Finished {
		return
	}
	if status.Suspend {
		status.Phase = v1beta1.WorkflowSuspending
		return
	}
	r := p.resume(status, now)
	for due := r.initiallyDue(); len(due) > 0; {
		due = r.wave(due, execute)
	}
	r.markPending()
	r.store(status)
}

// Abort ends a run that cannot succeed before anything is applied. step names the step at fault, if one is.
func (p *Plan) Abort(status *v1beta1.WorkflowStatus, now metav1.Time, step, message string) {
	r := p.resume(status, now)
	for i := range p.Steps {
		if p.Steps[i].Name == step {
			r.set(i, Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonRendering, Message: message})
		} else if !IsFinal(r.states[i]) {
			r.set(i, skipped)
		}
	}
	r.store(status)
	if status.Phase != v1beta1.WorkflowFailed {
		status.Phase, status.Message, status.Terminated = v1beta1.WorkflowFailed, message, true
	}
}

// IsFinal reports whether a step will not be tried again.
func IsFinal(state v1beta1.SubStepStatus) bool {
	return state.Phase == v1beta1.StepSucceeded || state.Phase == v1beta1.StepSkipped ||
		state.Phase == v1beta1.StepFailed && state.Reason != v1beta1.StepReasonExecute
}

// Succeeded reports whether a run has ended well.
func Succeeded(status *v1beta1.WorkflowStatus) bool {
	return status != nil && status.Finished && status.Phase == v1beta1.WorkflowSucceeded
}

var skipped = Outcome{Phase: v1beta1.StepSkipped, Reason: v1beta1.StepReasonSkip}

// run is a plan with the state of each step, by index.
type run struct {
	*Plan
	now    metav1.Time
	states []v1beta1.SubStepStatus
	// blockers counts the dependencies of each step that are not final.
	blockers []int
}

func (p *Plan) resume(status *v1beta1.WorkflowStatus, now metav1.Time) *run {
	stored := make(map[string]v1beta1.SubStepStatus, len(status.Steps))
	for _, step := range status.Steps {
		stored[step.Name] = step.SubStepStatus
	}
	r := &run{Plan: p, now: now, states: make([]v1beta1.SubStepStatus, len(p.Steps)), blockers: make([]int, len(p.Steps))}
	for i := range p.Steps {
		if r.states[i] = stored[p.Steps[i].Name]; !IsFinal(r.states[i]) {
			for _, j := range p.Steps[i].before {
				r.blockers[j]++
			}
		}
	}
	return r
}

func (r *run) initiallyDue() (due []int) {
	for i := range r.Steps {
		if r.blockers[i] == 0 && !IsFinal(r.states[i]) {
			due = append(due, i)
		}
	}
	return due
}

// wave tries or skips the steps that are due, and returns those that this has made due.
func (r *run) wave(due []int, execute Executor) (next []int) {
	var tasks []Task
	var tried []int
	for _, i := range due {
		if slices.ContainsFunc(r.Steps[i].after, func(j int) bool { return r.states[j].Phase != v1beta1.StepSucceeded }) {
			r.set(i, skipped)
		} else {
			tasks, tried = append(tasks, Task{Step: &r.Steps[i], Status: r.states[i]}), append(tried, i)
		}
	}
	if len(tasks) > 0 {
		for n, outcome := range execute(tasks) {
			r.set(tried[n], outcome)
		}
	}
	for _, i := range due {
		if !IsFinal(r.states[i]) {
			continue
		}
		for _, j := range r.Steps[i].before {
			if r.blockers[j]--; r.blockers[j] == 0 && !IsFinal(r.states[j]) {
				next = append(next, j)
			}
		}
	}
	slices.Sort(next)
	return next
}

// markPending shows what each blocked step waits for. Step by step, a step is listed only once it is reached.
func (r *run) markPending() {
	if r.modes.Steps != v1alpha1.ModeDAG {
		return
	}
	for i, step := range r.Steps {
		if r.blockers[i] > 0 && !IsFinal(r.states[i]) {
			blocker := step.after[slices.IndexFunc(step.after, func(j int) bool { return !IsFinal(r.states[j]) })]
			r.set(i, Outcome{Phase: v1beta1.StepPending, Message: "Pending on DependsOn: " + r.Steps[blocker].Name})
		}
	}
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

func (r *run) store(status *v1beta1.WorkflowStatus) {
	status.Steps, status.Message, status.Finished = nil, "", true
	ending := v1beta1.WorkflowSucceeded
	for _, state := range r.states {
		if state.ID != "" {
			status.Steps = append(status.Steps, v1beta1.StepStatus{SubStepStatus: state})
		}
		switch {
		case !IsFinal(state):
			status.Finished = false
		case state.Phase != v1beta1.StepFailed || ending == v1beta1.WorkflowFailed:
		case state.Reason == v1beta1.StepReasonTerminate:
			ending = v1beta1.WorkflowTerminated
		default:
			ending, status.Message = v1beta1.WorkflowFailed, fmt.Sprintf("step %q failed: %s", state.Name, state.Message)
		}
	}
	status.Terminated = status.Terminated || ending != v1beta1.WorkflowSucceeded
	status.Phase = v1beta1.WorkflowExecuting
	if status.Finished {
		status.Phase, status.EndTime = ending, r.now
	}
}
