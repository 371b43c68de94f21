package audit_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/audit"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

func TestOfStatusWrite(t *testing.T) {
	type status = v1beta1.ApplicationStatus
	awaiting := func(s *status) {
		s.Workflow.Suspend, s.Workflow.Steps[0].Phase, s.Workflow.Steps[0].Reason = true, v1beta1.StepSuspending, v1beta1.StepReasonSuspend
	}
	suspend := func(s *status) { _ = workflow.Suspend(s.Workflow, "") }
	resume := func(s *status) { _ = workflow.Resume(s.Workflow, "") }
	terminate := func(s *status) { _ = workflow.Terminate(s.Workflow) }
	now := func(clusters ...string) func(*status) {
		return func(s *status) {
			app := &v1beta1.Application{Status: *s}
			repair.RequestInstant(app, "app-v1", clusters, metav1.Now())
			*s = app.Status
		}
	}
	nothing := func(*status) {}
	for i, c := range []struct {
		before, write func(*status)
		want          string
	}{
		{nothing, nothing, ""},
		{nothing, func(s *status) { s.Phase = v1beta1.PhaseRunning }, ""},
		{awaiting, resume, "approved step gate"},
		{awaiting, func(s *status) { s.Workflow.Steps[0].Phase = v1beta1.StepSucceeded }, "approved step gate"},
		{nothing, suspend, "suspended the workflow"},
		{awaiting, suspend, "suspended the workflow"},
		{suspend, resume, "resumed the workflow"},
		{awaiting, terminate, "terminated the workflow"},
		{nothing, func(s *status) { s.Workflow = nil }, "restarted the workflow"},
		{nothing, func(s *status) { s.Workflow.Steps = nil }, "restarted the workflow from a step"},
		{nothing, func(s *status) { s.Workflow, s.LatestRevision.Name = nil, "app-v1" }, "rolled back to app-v1"},
		{awaiting, now(), "rolled back to app-v1, at once"},
		{now("eu"), now("us"), "rolled back to app-v1 on cluster eu, us, at once"},
		{now("eu"), now(), "rolled back to app-v1, at once"},
		{now(), now("eu"), ""},
		{nothing, func(s *status) { s.Workflow.Steps[0].Phase = v1beta1.StepSucceeded }, "edited the workflow's status"},
		{nothing, func(s *status) { waves.Entry.Set(s, waves.Status{Steps: []waves.Progress{{Approved: 9}}}) }, "edited the workflow's status"},
	} {
		old := &status{LatestRevision: &v1beta1.RevisionReference{Name: "app-v2"}, Workflow: &v1beta1.WorkflowStatus{
			Steps: []v1beta1.StepStatus{{SubStepStatus: v1beta1.SubStepStatus{Name: "gate", Phase: v1beta1.StepRunning}}},
		}}
		c.before(old)
		recent := old.DeepCopy()
		c.write(recent)
		if claim, found := audit.OfStatusWrite(old, recent); found != (c.want != "") || found && claim.What() != c.want {
			t.Errorf("case %d: %q (found: %t), want %q", i, claim.What(), found, c.want)
		}
	}
}

func TestAnOverrideIsForOneGenerationAndEnds(t *testing.T) {
	now := time.Now()
	claim, err := audit.Override{Windows: []string{"freeze"}, Reason: "incident"}.Claim(now)
	claim.Generation = 2
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		verified   bool
		generation int64
		after      time.Duration
		want       int
	}{
		"in force": {true, 2, 59 * time.Minute, 1}, "unverified": {false, 2, 0, 0}, "after an edit": {true, 3, 0, 0}, "after an hour": {true, 2, time.Hour, 0},
	} {
		log := audit.Log{}.With(audit.Act{Claim: claim, Verified: c.verified})
		if got := log.Overrides(c.generation, now.Add(c.after)); len(got) != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
	for want, override := range map[string]audit.Override{
		"name from 1": {Reason: "x"}, "not all names": {Windows: []string{"*"}, Reason: "x"}, "give a reason": {Windows: []string{"a"}, Reason: " "},
		"at most 24h": {Windows: []string{"a"}, Reason: "x", For: "25h"},
	} {
		if _, err := override.Claim(now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", override, err, want)
		}
	}
}

func TestAnActIsTakenFromTheAnnotationOnce(t *testing.T) {
	start := time.Now()
	act := func(second int) audit.Act {
		return audit.Act{Claim: audit.Claim{Verb: audit.Edited}.Stamp("ann", start.Add(time.Duration(second)*time.Second)), Verified: true}
	}
	annotations := map[string]string{oam.AnnotationAudit: audit.Log{}.With(act(0)).Annotation()}
	var log audit.Log
	if fresh := audit.Annotated(annotations, log); len(fresh) != 1 || fresh[0].Verified {
		t.Fatalf("at first it gives %+v, want one act that is not verified yet", fresh)
	}
	for second := range 2 * audit.MaxActs {
		log = log.With(act(second))
		if len(audit.Annotated(annotations, log)) > 0 || len(log.Acts) > audit.MaxActs {
			t.Fatalf("with %d acts in the log it is taken again", len(log.Acts))
		}
	}
}
