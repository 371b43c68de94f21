package workflow_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

var (
	start     = metav1.Unix(1000, 0)
	succeeded = workflow.Outcome{Phase: v1beta1.StepSucceeded}
	waiting   = workflow.Outcome{Phase: v1beta1.StepRunning, Reason: v1beta1.StepReasonWait}
	failed    = workflow.Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonFailedAfterRetries, Message: "no"}
)

// spec reads "web:db,cache" as a component web that depends on db and cache.
func spec(components ...string) *v1beta1.ApplicationSpec {
	spec := &v1beta1.ApplicationSpec{}
	for _, text := range components {
		name, dependencies, _ := strings.Cut(text, ":")
		spec.Components = append(spec.Components, v1beta1.Component{Name: name, DependsOn: strings.FieldsFunc(dependencies, func(r rune) bool { return r == ',' })})
	}
	return spec
}

func begin(t *testing.T, spec *v1beta1.ApplicationSpec) (*workflow.Plan, *v1beta1.WorkflowStatus) {
	t.Helper()
	plan, err := build(spec)
	if err != nil {
		t.Fatal(err)
	}
	return plan, plan.Start("v1", start)
}

func build(spec *v1beta1.ApplicationSpec) (*workflow.Plan, error) {
	return workflow.Build(&v1beta1.Snapshot{Application: v1beta1.Application{Spec: *spec}})
}

// each tries steps one by one. It knows no variables, and reads an "if" as the word true or false.
type each func(workflow.Task) workflow.Outcome

func (each) HasInput(string) bool { return false }
func (each) Checkpoint() bool     { return true }

func (each) Decide(task workflow.Task, _ []v1beta1.SubStepStatus) (bool, workflow.Outcome) {
	return task.If == "true", workflow.Outcome{Phase: v1beta1.StepSkipped, Reason: v1beta1.StepReasonSkip}
}

func (e each) Execute(tasks []workflow.Task) (outcomes []workflow.Outcome) {
	for _, task := range tasks {
		outcomes = append(outcomes, e(task))
	}
	return outcomes
}

func always(outcome workflow.Outcome) workflow.Executor {
	return each(func(workflow.Task) workflow.Outcome { return outcome })
}

func TestPlansThatCannotRunNameTheCause(t *testing.T) {
	stepByStep := spec("a:b", "b")
	stepByStep.Workflow = &v1beta1.ApplicationWorkflow{}
	for _, tc := range []struct {
		spec  *v1beta1.ApplicationSpec
		cause string
	}{
		{spec("x:a", "a:b", "b:c", "c:a"), ": a -> b -> c -> a"},
		{spec("a:a"), "a -> a"},
		{stepByStep, "a -> b -> a"},
		{spec("a:nope"), `"a" depends on "nope"`},
		{spec("a", "a"), `two components are named "a"`},
	} {
		if _, err := build(tc.spec); err == nil || !strings.Contains(err.Error(), tc.cause) {
			t.Errorf("got %v, want it to say %q", err, tc.cause)
		}
	}
}

func TestWaitingChangesNothing(t *testing.T) {
	plan, status := begin(t, spec("db", "web:db"))
	plan.Advance(status, start, always(waiting))
	if got := status.Steps[1]; got.Phase != v1beta1.StepPending || got.Message != "Pending on DependsOn: db" {
		t.Errorf("the blocked step is %+v", got)
	}
	before := status.DeepCopy()
	plan.Advance(status, metav1.Unix(2000, 0), always(waiting))
	if diff := cmp.Diff(before, status); diff != "" {
		t.Errorf("status changed:\n%s", diff)
	}
}

func TestASuspendedRunTriesNothing(t *testing.T) {
	plan, status := begin(t, spec("web"))
	status.Suspend = true
	plan.Advance(status, start, always(succeeded))
	if status.Phase != v1beta1.WorkflowSuspending || len(status.Steps) > 0 {
		t.Errorf("got %+v", status)
	}
}

func TestARunThatACommandLineTerminatedEndsAsTerminated(t *testing.T) {
	plan, status := begin(t, spec("db", "web:db"))
	plan.Advance(status, start, always(waiting))
	status.Terminated, status.Steps[0].Phase, status.Steps[0].Reason = true, v1beta1.StepFailed, v1beta1.StepReasonTerminate
	plan.Advance(status, start, always(succeeded))
	if !status.Finished || status.Phase != v1beta1.WorkflowTerminated || status.Steps[1].Phase != v1beta1.StepSkipped {
		t.Errorf("got %+v", status)
	}
}

func TestRandomGraphsRunInOrderAndEnd(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var components []string
		for i := range 1 + random.IntN(12) {
			text := fmt.Sprintf("c%d:", i)
			for range random.IntN(min(i+1, 3)) {
				text += fmt.Sprintf("c%d,", random.IntN(i))
			}
			components = append(components, text)
		}
		random.Shuffle(len(components), func(i, j int) { components[i], components[j] = components[j], components[i] })
		plan, status := begin(t, spec(components...))

		ended, anyFailed := map[string]workflow.Outcome{}, false
		for pass := 0; !status.Finished; pass++ {
			if pass > 1000 {
				t.Fatalf("seed %d: the run does not end", seed)
			}
			tried := map[string]bool{}
			plan.Advance(status, start, each(func(task workflow.Task) workflow.Outcome {
				_, again := ended[task.Name]
				if again || tried[task.Name] || slices.ContainsFunc(task.Applies.Component.DependsOn, func(name string) bool { return ended[name] != succeeded }) {
					t.Fatalf("seed %d: %s was tried out of turn", seed, task.Name)
				}
				tried[task.Name] = true
				outcome := []workflow.Outcome{succeeded, succeeded, succeeded, succeeded, waiting, waiting, waiting, failed}[random.IntN(8)]
				if outcome != waiting {
					ended[task.Name], anyFailed = outcome, anyFailed || outcome == failed
				}
				return outcome
			}))
		}
		if workflow.Succeeded(status) == anyFailed || len(status.Steps) != len(components) || !anyFailed && len(ended) != len(components) {
			t.Fatalf("seed %d: after outcomes %v, status is %+v", seed, ended, status)
		}
	}
}

func TestRetries(t *testing.T) {
	policy := workflow.RetryPolicy{Times: 10, MaxDelay: 20 * time.Second}
	var retries workflow.Retries
	var delays []int
	for now := start.Time; retries.Failed(policy, now, "no", false).Reason == v1beta1.StepReasonExecute; now = retries.Due() {
		retries.Failed(policy, now, "a try that an event brought forward", false)
		delays = append(delays, int(retries.Due().Sub(now).Seconds()))
	}
	if diff := cmp.Diff([]int{1, 1, 1, 1, 1, 1, 3, 6, 12, 20}, delays); diff != "" {
		t.Errorf("delays (-want +got):\n%s", diff)
	}

	retries = workflow.Retries{}
	for try := range 100 {
		if retries.Failed(policy, retries.Due(), "busy", true).Reason != v1beta1.StepReasonExecute {
			t.Fatalf("transient failure %d was final", try)
		}
	}
}
