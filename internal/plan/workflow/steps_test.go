package workflow_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// byType gives each step the outcome that its type names. A suspended step succeeds once it is resumed.
var byType = each(func(task workflow.Task) workflow.Outcome {
	switch {
	case task.Type == "fail":
		return failed
	case task.Type == "wait":
		return waiting
	case task.Type == "break":
		return workflow.Outcome{Phase: v1beta1.StepSucceeded, Reason: v1beta1.StepReasonTerminate}
	case task.Type == "suspend" && task.Status.Phase != v1beta1.StepRunning:
		return workflow.Outcome{Phase: v1beta1.StepSuspending, Reason: v1beta1.StepReasonSuspend}
	default:
		return succeeded
	}
})

func parseSpec(t *testing.T, text string) *v1beta1.ApplicationSpec {
	t.Helper()
	var spec v1beta1.ApplicationSpec
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return &spec
}

func steps(t *testing.T, mode, list string) *v1beta1.ApplicationSpec {
	t.Helper()
	return parseSpec(t, fmt.Sprintf("workflow: {mode: {steps: %s}, steps: [%s]}", mode, list))
}

// describe gives a run as "failed: a=failed g=succeeded(b=succeeded)".
func describe(status *v1beta1.WorkflowStatus) string {
	text := string(status.Phase) + ":"
	for _, step := range status.Steps {
		text += fmt.Sprintf(" %s=%s", step.Name, step.Phase)
		var members []string
		for _, member := range step.SubSteps {
			members = append(members, fmt.Sprintf("%s=%s", member.Name, member.Phase))
		}
		if members != nil {
			text += "(" + strings.Join(members, " ") + ")"
		}
	}
	return text
}

func expectRun(t *testing.T, status *v1beta1.WorkflowStatus, want string) {
	t.Helper()
	if got := describe(status); got != want {
		t.Errorf("the run is\n  %s\nwant\n  %s", got, want)
	}
}

func TestOrderAndSkipping(t *testing.T) {
	for rule, tc := range map[string]struct{ mode, steps, want string }{
		"step by step, a step is listed once reached": {"StepByStep", `{name: a, type: wait}, {name: b, type: ok}`, "executing: a=running"},
		"in a DAG, nothing waits unasked":             {"DAG", `{name: a, type: wait}, {name: b, type: ok}`, "executing: a=running b=succeeded"},
		"any earlier failure skips": {"StepByStep", `{name: a, type: fail}, {name: b, type: ok, if: always}, {name: c, type: ok}`,
			"failed: a=failed b=succeeded c=skipped"},
		"an earlier skip does not": {"StepByStep", `{name: a, type: ok, if: "false"}, {name: b, type: ok}`, "succeeded: a=skipped b=succeeded"},
		"dependencies count transitively": {"DAG", `{name: a, type: fail}, {name: b, type: ok, if: "true", dependsOn: [a]}, {name: c, type: ok, dependsOn: [b]}`,
			"failed: a=failed b=succeeded c=skipped"},
		"a break ends the run": {"StepByStep", `{name: a, type: break}, {name: b, type: ok}`, "terminated: a=succeeded b=skipped"},
		"an input waits for its output": {"DAG", `{name: b, type: ok, inputs: [{from: x.y}]}, {name: a, type: wait, outputs: [{name: x, valueFrom: v}]}`,
			"executing: b=pending a=running"},
		"and is released however that ends": {"DAG", `{name: b, type: ok, inputs: [{from: x}]}, {name: a, type: ok, if: "false", outputs: [{name: x, valueFrom: v}]}`,
			"succeeded: b=succeeded a=skipped"},
		"a variable that a template may set is waited for": {"DAG", `{name: a, type: ok, inputs: [{from: x}]}, {name: b, type: wait}`, "executing: a=pending b=running"},
		"a group runs while a member does": {"StepByStep", `{name: g, type: step-group, subSteps: [{name: a, type: fail}, {name: b, type: wait}]}, {name: c, type: ok}`,
			"executing: g=running(a=failed b=running)"},
		"a group fails with a member": {"StepByStep", `{name: g, type: step-group, mode: StepByStep, subSteps: [{name: a, type: fail}, {name: b, type: ok}]}, {type: ok}`,
			"failed: g=failed(a=failed b=skipped) step-1=skipped"},
		"a skipped group skips its members": {"DAG", `{name: g, type: step-group, if: "false", subSteps: [{name: a, type: ok, if: always}]}`, "succeeded: g=skipped(a=skipped)"},
		"a member suspends its group":       {"DAG", `{name: g, type: step-group, subSteps: [{name: a, type: suspend}]}`, "suspending: g=suspending(a=suspending)"},
		"members may depend across groups": {"DAG", `{name: g, type: step-group, subSteps: [{name: a, type: ok, dependsOn: [b]}]},
			{name: h, type: step-group, outputs: [{name: x, valueFrom: v}], subSteps: [{name: b, type: ok}]}, {name: e, type: step-group}`,
			"succeeded: g=succeeded(a=succeeded) h=succeeded(b=succeeded) e=succeeded"},
	} {
		t.Run(rule, func(t *testing.T) {
			plan, status := begin(t, steps(t, tc.mode, tc.steps))
			for range 2 { // a second pass changes nothing
				plan.Advance(status, start, byType)
				expectRun(t, status, tc.want)
			}
		})
	}
}

func TestAnInputThatNoStepGivesFailsOnceNothingElseCanRun(t *testing.T) {
	const hungry = `{name: hungry, type: ok, inputs: [{from: typo}]}, {name: after, type: ok, dependsOn: [hungry]}, `
	plan, status := begin(t, steps(t, "DAG", hungry+`{name: slow, type: wait}`))
	plan.Advance(status, start, byType)
	expectRun(t, status, "executing: hungry=pending after=pending slow=running")
	plan.Advance(status, start, always(succeeded))
	expectRun(t, status, "failed: hungry=failed after=skipped slow=succeeded")
	if want := `no step has given the input "typo"`; !strings.Contains(status.Message, want) {
		t.Errorf("the message is %q; want %q in it", status.Message, want)
	}
}

func TestAnInputOfSeveralStepsIsReleasedWhenAllAreSkipped(t *testing.T) {
	const giver = `type: ok, if: "false", outputs: [{name: x, valueFrom: x}]`
	plan, status := begin(t, steps(t, "DAG", `{name: taker, type: ok, inputs: [{from: x}]}, {name: a, `+giver+`}, {name: b, `+giver+`}`))
	plan.Advance(status, start, byType)
	expectRun(t, status, "succeeded: taker=succeeded a=skipped b=skipped")
}

func TestWorkflowsThatCannotRunNameTheCause(t *testing.T) {
	for list, cause := range map[string]string{
		`{name: a, type: ok}, {name: a, type: ok}`:                                     `two steps are named "a"`,
		`{name: a, type: ok, dependsOn: [b]}`:                                          `step "a" depends on "b"`,
		`{name: a, type: ok, timeout: soon}`:                                           `timeout "soon"`,
		`{name: a, type: apply-component, properties: {component: web}}`:               `"web" is not a component`,
		`{name: a, type: suspend, inputs: [{from: x}]}`:                                `input "x"`,
		`{name: g, type: step-group, subSteps: [{name: a, type: ok, dependsOn: [g]}]}`: "cycle",
	} {
		if _, err := build(steps(t, "DAG", list)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want it to say %q", list, err, cause)
		}
	}
}

func TestGeneratedSteps(t *testing.T) {
	for text, want := range map[string]string{
		`policies: [{name: t, type: topology}, {type: override}, {name: r, type: replication}]`: `deploy-t deploy {"policies":["override-auto-gen-1","t"]}`,
		`components: [{name: a, type: ref-objects}]`:                                            `deploy deploy {}`,
		`policies: [{name: e, type: env-binding, properties: {envs: [{name: eu}]}}]`:            `deploy-e-eu deploy2env {"policy":"e","env":"eu"}`,
	} {
		plan, _ := begin(t, parseSpec(t, text))
		if step := plan.Steps[0]; len(plan.Steps) != 1 || fmt.Sprintf("%s %s %s", step.Name, step.Type, step.Properties.Raw) != want {
			t.Errorf("%s: got %+v, want %s", text, plan.Steps, want)
		}
	}
}

func TestTimeoutsCoverWaitingSuspensionAndMembers(t *testing.T) {
	plan, status := begin(t, steps(t, "DAG", `{name: a, type: suspend, timeout: 1m}, {name: b, type: ok, dependsOn: [g], timeout: 10s},
		{name: g, type: step-group, timeout: 30s, subSteps: [{name: c, type: wait}]}`))
	now := start
	for _, want := range []string{
		"suspending: a=suspending b=pending g=running(c=running)",
		"suspending: a=suspending b=failed g=running(c=running)",
		"suspending: a=suspending b=failed g=failed(c=failed)",
		"failed: a=failed b=failed g=failed(c=failed)",
	} {
		now = metav1.NewTime(plan.Advance(status, now, byType))
		expectRun(t, status, want)
	}
	if took := status.EndTime.Sub(start.Time); took != time.Minute || !now.IsZero() {
		t.Errorf("the run took %s, and wants to wake at %s", took, now)
	}
}

func TestAFailureCanSuspendTheRunUntilItIsResumed(t *testing.T) {
	plan, status := begin(t, steps(t, "StepByStep", `{name: a, type: fail}, {name: b, type: ok, if: "false"}`))
	plan.SuspendOnFailure = true
	plan.Advance(status, start, byType)
	plan.Advance(status, start, always(succeeded))
	expectRun(t, status, "suspending: a=failed")
	status.Suspend = false
	plan.Advance(status, start, always(succeeded))
	expectRun(t, status, "succeeded: a=succeeded b=succeeded")
}

func TestATimeOutThatSuspendsTheRunWaitsForAResumeAndThenStartsAnew(t *testing.T) {
	plan, status := begin(t, steps(t, "DAG", `{name: a, type: suspend, timeout: 1m}, {name: b, type: suspend}`))
	plan.SuspendOnFailure = true
	now := metav1.NewTime(plan.Advance(status, start, byType))
	for range 2 {
		if wake := plan.Advance(status, now, byType); !wake.IsZero() {
			t.Errorf("the run wants to wake at %s", wake)
		}
		expectRun(t, status, "suspending: a=failed b=suspending")
	}
	if err := workflow.Resume(status, ""); err != nil {
		t.Fatal(err)
	}
	if wake := plan.Advance(status, now, byType); wake.Sub(now.Time) != time.Minute {
		t.Errorf("at %s the run wants to wake at %s", now, wake)
	}
	expectRun(t, status, "suspending: a=suspending b=succeeded")
}

// recorder notes the status at each checkpoint.
type recorder struct {
	each
	status *v1beta1.WorkflowStatus
	saved  []string
}

func (r *recorder) Checkpoint() bool {
	r.saved = append(r.saved, describe(r.status))
	return true
}

func TestATemplateIsRecordedAsDoneBeforeTheNextStepRuns(t *testing.T) {
	plan, status := begin(t, steps(t, "StepByStep", `{name: a, type: ok}, {name: b, type: suspend}`))
	r := &recorder{each: byType, status: status}
	plan.Advance(status, start, r)
	if got, want := strings.Join(r.saved, "; "), "executing: a=pending; executing: a=succeeded b=pending"; got != want {
		t.Errorf("checkpoints: %s, want %s", got, want)
	}
}

func TestMergeKeepsWhatSucceededAndWhatTheCommandLineDid(t *testing.T) {
	plan, base := begin(t, steps(t, "StepByStep", `{name: a, type: wait}, {name: b, type: ok}, {name: c, type: wait}`))
	plan.Advance(base, start, byType)
	ours, theirs := base.DeepCopy(), base.DeepCopy()
	ours.Steps[0].Phase = v1beta1.StepSucceeded
	plan.Advance(ours, start, byType)
	theirs.Suspend, theirs.Steps[0].Phase = true, v1beta1.StepSuspending

	merged := workflow.Merge(base, ours, theirs)
	plan.Advance(merged, start, byType)
	expectRun(t, merged, "suspending: a=succeeded b=succeeded")
	if workflow.Merge(base, ours, nil) != nil || workflow.Merge(base, ours, base.DeepCopy()) != ours {
		t.Error("a restart must win, and a write that left the run alone must lose nothing")
	}
}

// Doubling the layers must double the time: without care, the paths through them double with each.
func BenchmarkLayers(b *testing.B) {
	for _, layers := range []int{250, 500} {
		components := []string{"a0", "b0"}
		for i := 1; i < layers; i++ {
			components = append(components, fmt.Sprintf("a%d:a%d,b%[2]d", i, i-1), fmt.Sprintf("b%d:a%d,b%[2]d", i, i-1))
		}
		b.Run(fmt.Sprint(layers), func(b *testing.B) {
			for b.Loop() {
				plan, _ := build(spec(components...))
				plan.Advance(plan.Start("v1", start), start, always(succeeded))
			}
		})
	}
}
