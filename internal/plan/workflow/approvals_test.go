package workflow_test

import (
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// deciding takes every condition for true, but for one that says "broken".
type deciding struct{ each }

func (deciding) Decide(task workflow.Task, _ []v1beta1.SubStepStatus) (bool, workflow.Outcome) {
	return task.If != "broken", workflow.Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonCondition}
}

func TestNothingGoesPastAnApprovalThatWasNotGiven(t *testing.T) {
	const broken, late = `{name: a, type: ok}, {name: b, type: suspend, if: broken}, `, `{name: a, type: ok}, {name: b, type: suspend, timeout: 0s}, `
	const waits = `{name: a, type: ok}, {name: b, type: suspend}, `
	for rule, tc := range map[string]struct {
		mode, steps string
		terminate   bool
		ran         string
	}{
		"not a plain step":                       {steps: broken + `{name: c, type: ok}`, ran: "a"},
		"nor one with another condition":         {steps: broken + `{name: c, type: ok, if: isProd}`, ran: "a"},
		"nor one that reads an earlier step":     {steps: late + `{name: c, type: ok, if: status.a.succeeded}`, ran: "a"},
		"nor one that depends on that":           {steps: late + `{name: c, type: ok, dependsOn: [a]}`, ran: "a"},
		"nor after a termination":                {steps: waits + `{name: c, type: ok, if: isProd}`, terminate: true, ran: "a"},
		"nor when the approval is in a group":    {steps: `{name: g, type: step-group, subSteps: [{name: b, type: suspend, if: broken}]}, {name: c, type: ok, if: isProd}`},
		"nor in a DAG, if it depends on it":      {mode: "DAG", steps: broken + `{name: c, type: ok, if: isProd, dependsOn: [b]}, {name: d, type: ok, if: isProd}`, ran: "a d"},
		"nor when a failure skipped it":          {steps: `{name: a, type: fail}, {name: b, type: suspend}, {name: c, type: ok, if: isProd}`},
		"or its group":                           {steps: `{name: a, type: fail}, {name: g, type: step-group, subSteps: [{name: b, type: suspend}]}, {name: c, type: ok, if: isProd}`},
		"or a deploy step that asks":             {steps: `{name: a, type: fail}, {name: b, type: deploy, properties: {auto: false}}, {name: c, type: ok, if: isProd}`},
		"nor after any time-out":                 {steps: `{name: b, type: wait, timeout: 0s}, {name: c, type: ok, if: isProd}`},
		"nor by reading a step that was skipped": {steps: late + `{name: c, type: ok}, {name: d, type: ok, if: "!status.c.failed"}`, ran: "a"},
		"nor by way of one that always runs":     {steps: late + `{name: c, type: ok, if: always}, {name: d, type: ok, dependsOn: [c]}`, ran: "a c"},
		"a step that always runs does":           {steps: broken + `{name: c, type: ok, if: always}, {name: d, type: ok, if: isProd}`, ran: "a c"},
		"so does one that reads the approval":    {steps: late + `{name: c, type: ok, if: status.b.timeout}`, ran: "a c"},
		"or the termination":                     {steps: waits + `{name: c, type: ok, if: status.b.terminate}`, terminate: true, ran: "a c"},
		"and those that build on it":             {steps: late + `{name: c, type: ok, if: status.b.timeout}, {name: d, type: ok, dependsOn: [c]}`, ran: "a c d"},
		"an ordinary failure bars no such one":   {steps: `{name: a, type: fail}, {name: c, type: ok, if: isProd}`, ran: "c"},
	} {
		t.Run(rule, func(t *testing.T) {
			if tc.mode == "" {
				tc.mode = "StepByStep"
			}
			plan, status := begin(t, steps(t, tc.mode, tc.steps))
			plan.Advance(status, start, deciding{byType})
			if tc.terminate {
				if err := workflow.Terminate(status); err != nil {
					t.Fatal(err)
				}
			}
			plan.Advance(status, start, deciding{byType})
			var ran []string
			for _, step := range status.Steps {
				if step.Phase == v1beta1.StepSucceeded {
					ran = append(ran, step.Name)
				}
			}
			if got := strings.Join(ran, " "); got != tc.ran || !status.Finished {
				t.Errorf("the steps that ran are %q, want %q, in %s", got, tc.ran, describe(status))
			}
		})
	}
}

func TestATimerDoesNotEndASuspensionByHand(t *testing.T) {
	plan, status := begin(t, steps(t, "StepByStep", `{name: soak, type: suspend}, {name: deploy, type: ok}`))
	plan.Advance(status, start, byType)
	if err := workflow.Suspend(status, ""); err != nil {
		t.Fatal(err)
	}
	plan.Advance(status, start, always(succeeded)) // as when its time is up
	expectRun(t, status, "suspending: soak=suspending")

	status.Suspend, status.Steps[0].Phase = false, v1beta1.StepRunning // all that KubeVela's command line does to resume
	plan.Advance(status, start, byType)
	expectRun(t, status, "succeeded: soak=succeeded deploy=succeeded")
	if status.SuspendState != "" {
		t.Errorf("suspendState is still %q", status.SuspendState)
	}
}
