package workflow_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// stuck never finishes a step of the types "unready" and "refused", and cannot evaluate any condition.
type stuck struct{ each }

func (stuck) Decide(workflow.Task, []v1beta1.SubStepStatus) (bool, workflow.Outcome) {
	return false, workflow.Outcome{Phase: v1beta1.StepPending, Message: "evaluators are busy"}
}

var neverEnds = stuck{func(task workflow.Task) workflow.Outcome {
	switch task.Type {
	case "unready":
		return workflow.Outcome{Phase: v1beta1.StepRunning, Reason: v1beta1.StepReasonWait, Message: "wait healthy: no quota"}
	case "refused":
		return workflow.Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonExecute, Message: "forbidden"}
	}
	return byType(task)
}}

func TestATimeOutKeepsTheLastCause(t *testing.T) {
	const members = `subSteps: [{name: done, type: ok}, {name: later, type: ok, dependsOn: [a]}, {name: a, type: unready}]`
	for name, tc := range map[string]struct {
		steps string
		// deadline ends the run with Expire, and not with a step's timeout.
		deadline bool
		// step and run are the messages of the step "a" and of the run.
		step, run string
	}{
		"a step that waits": {
			steps: `{name: a, type: unready, timeout: 1m}`,
			step:  `timed out after 1m; last state: wait healthy: no quota`,
			run:   `step "a" failed: timed out after 1m; last state: wait healthy: no quota`,
		},
		"a step that is being retried": {
			steps: `{name: a, type: refused, timeout: 1m}`,
			step:  `timed out after 1m; last state: forbidden`,
			run:   `step "a" failed: timed out after 1m; last state: forbidden`,
		},
		"a step without a message": {
			steps: `{name: a, type: wait, timeout: 1m}`,
			step:  `timed out after 1m`,
			run:   `step "a" failed: timed out after 1m`,
		},
		"a group names the member that held it up": {
			steps: `{name: g, type: step-group, timeout: 1m, ` + members + `}`,
			step:  `timed out after 1m; last state: wait healthy: no quota`,
			run:   `step "g" failed: timed out after 1m; last state: step "a": wait healthy: no quota`,
		},
		"the deadline, at a step that waits": {
			steps: `{name: later, type: ok, dependsOn: [a]}, {name: a, type: unready}`, deadline: true,
			step: `too late; last state: wait healthy: no quota`,
			run:  `step "a" failed: too late; last state: wait healthy: no quota`,
		},
		"the deadline, in a group": {
			steps: `{name: g, type: step-group, ` + members + `}`, deadline: true,
			step: `too late; last state: wait healthy: no quota`,
			run:  `step "g" failed: too late; last state: step "a": wait healthy: no quota`,
		},
		"the deadline, before any step could start": {
			steps: `{name: later, type: ok, dependsOn: [a]}, {name: a, type: ok, if: "true"}`, deadline: true,
			run: `too late; last state: step "a": evaluators are busy`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan, status := begin(t, steps(t, "DAG", tc.steps))
			plan.Advance(status, start, neverEnds)
			later := metav1.NewTime(start.Add(time.Hour))
			plan.Advance(status, later, neverEnds)
			if tc.deadline {
				plan.Expire(status, later, "too late")
			}
			if !status.Finished || status.Phase != v1beta1.WorkflowFailed || status.Message != tc.run {
				t.Errorf("the run is %s with %q, want it to have failed with %q", status.Phase, status.Message, tc.run)
			}
			if got := workflow.States(status)["a"].Message; got != tc.step {
				t.Errorf("the step says %q, want %q", got, tc.step)
			}
		})
	}
}
