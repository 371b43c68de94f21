package status_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/plantest"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/status"
)

var (
	now     = metav1.Unix(1000, 0)
	healthy = []v1beta1.ComponentStatus{{Name: "web", Healthy: true}}
	down    = []v1beta1.ComponentStatus{{Name: "web", Message: "0/1 ready"}}
	claim   = inventory.RefOf(plantest.Entry("PersistentVolumeClaim/data"))
)

func appWith(t *testing.T, run v1beta1.WorkflowPhase, services []v1beta1.ComponentStatus) *v1beta1.Application {
	app := plantest.App(t, 2, run, nil)
	app.Status.Services = services
	return app
}

func reasons(report *status.Report) (all []string) {
	for _, event := range report.Events {
		all = append(all, event.Reason)
	}
	return all
}

func TestPhaseAndReady(t *testing.T) {
	for name, tc := range map[string]struct {
		run      v1beta1.WorkflowPhase
		services []v1beta1.ComponentStatus
		outcome  status.Outcome
		phase    v1beta1.Phase
		// notReady is part of the message of Ready, which is True if this is empty.
		notReady string
		events   []string
	}{
		"delivered": {run: v1beta1.WorkflowSucceeded, services: healthy, phase: v1beta1.PhaseRunning},
		"delivered, and down": {run: v1beta1.WorkflowSucceeded, services: down, phase: v1beta1.PhaseUnhealthy,
			notReady: `component "web" is not healthy: 0/1 ready`, events: []string{"Unhealthy"}},
		"a rollout is no outage": {run: v1beta1.WorkflowExecuting, services: down, phase: v1beta1.PhaseRunningWorkflow, notReady: "0/1 ready"},
		"an outage during an approval": {run: v1beta1.WorkflowSuspending, services: status.OfEarlierRevision(down, "app-v1"), phase: v1beta1.PhaseWorkflowSuspending,
			notReady: `component "web" of revision app-v1 is not healthy`, events: []string{"Unhealthy"}},
		"failed":     {run: v1beta1.WorkflowFailed, services: healthy, phase: v1beta1.PhaseWorkflowFailed, notReady: "failed"},
		"terminated": {run: v1beta1.WorkflowTerminated, services: healthy, phase: v1beta1.PhaseWorkflowTerminated, notReady: "terminated"},
		"an edit that cannot be followed": {run: v1beta1.WorkflowSucceeded, services: healthy, phase: v1beta1.PhaseRendering, notReady: "no such type",
			outcome: status.Outcome{Blocked: &status.Problem{Message: "no such type"}, At: status.AtParse}, events: []string{"FailedParse"}},
		"a hook's wait is no failure": {run: v1beta1.WorkflowSucceeded, services: healthy, phase: v1beta1.PhaseRunningWorkflow, notReady: "freeze",
			outcome: status.Outcome{Blocked: &status.Problem{Message: "freeze", Waiting: true}, At: status.AtRun}},
		"pruning is under way": {run: v1beta1.WorkflowSucceeded, services: healthy, phase: v1beta1.PhaseRunning, notReady: "to delete",
			outcome: status.Outcome{Removal: status.Removal{Deleting: []live.Ref{claim}}}},
		"a held deletion leaves the rest ready": {run: v1beta1.WorkflowSucceeded, services: healthy, phase: v1beta1.PhaseRunning, events: []string{"DeletionHeld"},
			outcome: status.Outcome{Removal: status.Removal{Held: &status.Held{Unconfirmed: []*prune.UnconfirmedError{{Ref: claim}}}}}},
	} {
		report := status.Compute(appWith(t, tc.run, tc.services), &v1beta1.ApplicationStatus{}, tc.outcome, now)
		ready := report.Status.Conditions.Get(v1beta1.ConditionReady)
		if report.Status.Phase != tc.phase || (ready.Status == corev1.ConditionTrue) != (tc.notReady == "") || !strings.Contains(ready.Message, tc.notReady) {
			t.Errorf("%s: got the phase %s and %+v, want %s and %q", name, report.Status.Phase, ready, tc.phase, tc.notReady)
		}
		if !slices.Equal(tc.events, reasons(report)) {
			t.Errorf("%s: got the events %v, want %v", name, report.Events, tc.events)
		}
	}
}

func TestWhatOfTheSpecHasNoEffect(t *testing.T) {
	app := appWith(t, v1beta1.WorkflowSucceeded, healthy)
	for _, step := range []struct {
		revision      *status.Revision
		held, ignored v1beta1.ConditionReason
	}{
		{&status.Revision{HoldingVersion: "one", DroppedFields: []string{"spec.x"}}, v1beta1.ReasonUnpublished, v1beta1.ReasonDroppedField},
		{nil, v1beta1.ReasonUnpublished, v1beta1.ReasonDroppedField}, // not knowing changes nothing
		{&status.Revision{UnknownProperties: []string{"colour"}, DroppedFields: []string{"spec.x"}}, "", v1beta1.ReasonUnknownProperty},
		{&status.Revision{}, "", ""},
	} {
		app.Status = status.Compute(app, &app.Status, status.Outcome{Revision: step.revision}, now).Status
		held, ignored := app.Status.Conditions.Get(v1beta1.ConditionSpecHeld), app.Status.Conditions.Get(v1beta1.ConditionFieldsIgnored)
		if held.Reason != step.held || ignored.Reason != step.ignored {
			t.Errorf("after %+v: got %+v and %+v", step.revision, held, ignored)
		}
	}
}

func TestAnOutageIsToldOnceAndAgainWithItsCause(t *testing.T) {
	stored := &v1beta1.ApplicationStatus{}
	for i, step := range []struct {
		services []v1beta1.ComponentStatus
		newCause bool
		want     []string
	}{{services: healthy}, {down, false, []string{"Unhealthy"}}, {services: down}, {down, true, []string{"Unhealthy"}}, {healthy, false, []string{"Recovered"}}} {
		report := status.Compute(appWith(t, v1beta1.WorkflowSucceeded, step.services), stored, status.Outcome{NewCause: step.newCause}, now)
		if !slices.Equal(step.want, reasons(report)) {
			t.Errorf("step %d: got the events %v, want %v", i, report.Events, step.want)
		}
		stored = &report.Status
	}
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func TestStatusIsTruthfulAndSettles(t *testing.T) {
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		problem := func() *status.Problem {
			return pick(random, nil, nil, nil, &status.Problem{Message: strings.Repeat("refused ", 200)}, &status.Problem{Message: "waiting", Waiting: true})
		}
		run := pick(random, v1beta1.WorkflowSucceeded, v1beta1.WorkflowSucceeded, v1beta1.WorkflowExecuting, v1beta1.WorkflowSuspending, v1beta1.WorkflowFailed)
		app := appWith(t, run, pick(random, healthy, healthy, down, slices.Concat(healthy, status.OfEarlierRevision(down, "app-v1"))))
		app.Status.Conditions.Set(v1beta1.Condition{Type: v1beta1.ConditionReady, Status: corev1.ConditionTrue})
		outcome := status.Outcome{
			Blocked: problem(), At: pick(random, status.AtStart, status.AtParse, status.AtRevision, status.AtPolicy, status.AtRun),
			Records: problem(), Repair: problem(), Revision: pick(random, nil, &status.Revision{HoldingVersion: "one", UnknownProperties: []string{"colour"}}),
			Removal: status.Removal{Problem: problem(), Held: pick(random, nil, &status.Held{Unconfirmed: []*prune.UnconfirmedError{{Ref: claim}}})},
		}
		given := app.DeepCopy()
		first := status.Compute(app, &app.Status, outcome, now)
		if diff := cmp.Diff(given, app); diff != "" {
			t.Fatalf("seed %d: Compute has changed its argument:\n%s", seed, diff)
		}
		isWell := run == v1beta1.WorkflowSucceeded && len(app.Status.Services) == 1 && app.Status.Services[0].Healthy
		if ready := first.Status.Conditions.Get(v1beta1.ConditionReady); (ready.Status == corev1.ConditionTrue) != (isWell && outcome.Blocked == nil && outcome.Removal.Problem == nil) {
			t.Fatalf("seed %d: got %+v for %+v and %+v", seed, ready, app.Status, outcome)
		}
		app.Status = first.Status
		second := status.Compute(app, &app.Status, outcome, metav1.Unix(2000, 0))
		if diff := cmp.Diff(first.Status, second.Status); diff != "" || len(second.Events) > 0 {
			t.Fatalf("seed %d: the same outcome again gives the events %v and a write:\n%s", seed, second.Events, diff)
		}
	}
}

func TestEachSizeIsSmallerAndKeepsTheFirstCause(t *testing.T) {
	whole, cause := appWith(t, v1beta1.WorkflowExecuting, nil).Status, status.Shorten(strings.Repeat("refused ", 200))
	for i := range 50 {
		name := fmt.Sprint("c", i)
		whole.Services = append(whole.Services, v1beta1.ComponentStatus{Name: name, Message: cause})
		whole.Workflow.Steps = append(whole.Workflow.Steps, v1beta1.StepStatus{SubStepStatus: v1beta1.SubStepStatus{Name: name, Phase: v1beta1.StepFailed, Message: cause}})
	}
	last := 1 << 30
	for size := status.Whole; size <= status.Smallest; size++ {
		reduced := whole.DeepCopy()
		status.Reduce(reduced, size)
		encoded, err := json.Marshal(reduced)
		if err != nil || len(encoded) >= last {
			t.Errorf("size %d has %d bytes, after %d: %v", size, len(encoded), last, err)
		}
		if len(reduced.Workflow.Steps) != 50 || reduced.Workflow.Steps[0].Message != cause || reduced.Services[0].Message != cause {
			t.Errorf("size %d has lost a step or the first cause: %s", size, encoded)
		}
		last = len(encoded)
	}
}
