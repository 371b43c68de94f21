package workflow_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

type steer func(*workflow.Plan, *v1beta1.WorkflowStatus) error

func suspend(step string) steer {
	return func(_ *workflow.Plan, run *v1beta1.WorkflowStatus) error { return workflow.Suspend(run, step) }
}

func resume(step string) steer {
	return func(_ *workflow.Plan, run *v1beta1.WorkflowStatus) error { return workflow.Resume(run, step) }
}

func terminate(_ *workflow.Plan, run *v1beta1.WorkflowStatus) error { return workflow.Terminate(run) }

func restartFrom(step string) steer {
	return func(plan *workflow.Plan, run *v1beta1.WorkflowStatus) error {
		_, err := plan.RestartFrom(run, step, start)
		return err
	}
}

// Each case makes its edits with a pass before each, and then one in which every step that is tried succeeds.
func TestSteering(t *testing.T) {
	const group = `{name: g, type: step-group, subSteps: [{name: a, type: ok}, {name: b, type: %s}]}, {name: c, type: ok}`
	withB := func(stepType string) string { return strings.Replace(group, "%s", stepType, 1) }
	for rule, tc := range map[string]struct {
		mode, steps string
		edits       []steer
		tried, want string
	}{
		"nothing is tried while suspended": {"StepByStep", withB("wait"), []steer{suspend("")}, "", "suspending: g=suspending(a=succeeded b=suspending)"},
		"resuming goes on":                 {"StepByStep", withB("wait"), []steer{suspend(""), resume("")}, "b c", "succeeded: g=succeeded(a=succeeded b=succeeded) c=succeeded"},
		"a group stands for its members":   {"StepByStep", withB("suspend"), []steer{resume("g")}, "b c", "succeeded: g=succeeded(a=succeeded b=succeeded) c=succeeded"},
		"one step is resumed alone": {"DAG", `{name: a, type: wait}, {name: b, type: wait}`, []steer{suspend(""), resume("b")},
			"b", "suspending: a=suspending b=succeeded"},
		"a step that runs despite a failure can be resumed": {"StepByStep", `{name: a, type: fail}, {name: b, type: suspend, if: always}`, []steer{resume("")},
			"b", "failed: a=failed b=succeeded"},
		"terminating skips the rest":         {"StepByStep", withB("wait"), []steer{terminate}, "", "terminated: g=failed(a=succeeded b=failed) c=skipped"},
		"an earlier failure keeps its cause": {"DAG", `{name: a, type: fail}, {name: b, type: wait}`, []steer{terminate}, "", "failed: a=failed b=failed"},
		"a restart spares what came before": {"StepByStep", `{name: a, type: ok}, {name: b, type: fail}, {name: c, type: ok}`, []steer{restartFrom("b")},
			"b c", "succeeded: a=succeeded b=succeeded c=succeeded"},
		"and in a DAG what does not depend on the step": {"DAG", `{name: a, type: fail}, {name: b, type: ok}, {name: c, type: ok, dependsOn: [a]}`,
			[]steer{restartFrom("a")}, "a c", "succeeded: a=succeeded b=succeeded c=succeeded"},
		"another failure stays": {"DAG", `{name: a, type: fail}, {name: b, type: fail}`, []steer{restartFrom("a")}, "a", "failed: a=succeeded b=failed"},
		"a member restarts without its siblings": {"StepByStep", withB("fail"), []steer{restartFrom("b")},
			"b c", "succeeded: g=succeeded(a=succeeded b=succeeded) c=succeeded"},
		"a group restarts whole": {"StepByStep", withB("fail"), []steer{restartFrom("g")}, "a b c", "succeeded: g=succeeded(a=succeeded b=succeeded) c=succeeded"},
		"a restart undoes a termination": {"DAG", withB("wait") + `, {name: d, type: wait}`, []steer{terminate, restartFrom("d")},
			"b d", "succeeded: g=succeeded(a=succeeded b=succeeded) c=succeeded d=succeeded"},
	} {
		t.Run(rule, func(t *testing.T) {
			plan, status := begin(t, steps(t, tc.mode, tc.steps))
			for _, edit := range tc.edits {
				plan.Advance(status, start, byType)
				if err := edit(plan, status); err != nil {
					t.Fatal(err)
				}
			}
			var tried []string
			plan.Advance(status, start, each(func(task workflow.Task) workflow.Outcome {
				tried = append(tried, task.Name)
				return succeeded
			}))
			if got := strings.Join(tried, " "); got != tc.tried {
				t.Errorf("the steps tried are %q, want %q", got, tc.tried)
			}
			expectRun(t, status, tc.want)
		})
	}
}

func TestSteeringThatIsRefusedChangesNothing(t *testing.T) {
	const waits, fails = `{name: a, type: ok}, {name: b, type: wait}, {name: c, type: ok}`, `{name: a, type: fail}, {name: b, type: ok}`
	for _, tc := range []struct {
		steps string
		edit  steer
		cause string
	}{
		{fails, suspend(""), "already ended as failed"},
		{fails, resume(""), "already ended as failed"},
		{fails, terminate, "already ended as failed"},
		{fails, restartFrom("b"), `step "b" has not run`},
		{waits, restartFrom("c"), `step "c" has not run`},
		{waits, restartFrom("x"), `no step "x"`},
		{waits, suspend("c"), `has not reached a step "c"`},
		{waits, resume("a"), `step "a" is succeeded, not suspending`},
	} {
		plan, status := begin(t, steps(t, "StepByStep", tc.steps))
		plan.Advance(status, start, byType)
		before := status.DeepCopy()
		if err := tc.edit(plan, status); err == nil || !strings.Contains(err.Error(), tc.cause) {
			t.Errorf("the error is %v, want one with %q", err, tc.cause)
		}
		if diff := cmp.Diff(before, status); diff != "" {
			t.Errorf("refusing with %q changed the status:\n%s", tc.cause, diff)
		}
		if err := tc.edit(plan, nil); err == nil {
			t.Errorf("no error without a run, in the case %q", tc.cause)
		}
	}
}
