package prune_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/plantest"
	"mizzen.dev/mizzen/internal/plan/prune"
)

const continueOnFailure = "garbage-collect {continueOnFailure: true}"

func planned(plan prune.Plan) (objects []string) {
	for _, object := range plan.Objects {
		objects = append(objects, plantest.Name(object.Ref.Key))
	}
	slices.Sort(objects)
	return objects
}

func TestWhatARunPrunes(t *testing.T) {
	// The spec still has "late", which the run has not delivered. It no longer has "dropped" or "lasting".
	trackers := []*inventory.Tracker{
		plantest.Tracker(0, "ConfigMap/lasting"),
		plantest.Tracker(1, "Deployment/web", "Service/web", "ConfigMap/late", "ConfigMap/dropped", "ConfigMap/lasting"),
		plantest.Tracker(2, "Deployment/web"),
	}
	dropped, everything := []string{"ConfigMap/dropped", "Service/web"}, []string{"ConfigMap/dropped", "ConfigMap/late", "Service/web"}
	for name, tc := range map[string]struct {
		phase    v1beta1.WorkflowPhase
		policies []string
		change   func(*v1beta1.ApplicationStatus)
		want     []string
	}{
		"under way":                  {phase: v1beta1.WorkflowExecuting},
		"suspended":                  {phase: v1beta1.WorkflowSuspending, policies: []string{continueOnFailure}},
		"terminated":                 {phase: v1beta1.WorkflowTerminated, policies: []string{continueOnFailure}},
		"failed":                     {phase: v1beta1.WorkflowFailed},
		"failed, and asked to go on": {phase: v1beta1.WorkflowFailed, policies: []string{continueOnFailure}, want: dropped},
		"failed, and being rolled back": {phase: v1beta1.WorkflowFailed, policies: []string{continueOnFailure}, change: func(s *v1beta1.ApplicationStatus) {
			s.Conditions.Set(v1beta1.Condition{Type: v1beta1.ConditionRolledBack, Status: corev1.ConditionTrue})
		}},
		"succeeded": {phase: v1beta1.WorkflowSucceeded, want: everything},
		"succeeded under vela-core, which skipped a step for an error": {phase: v1beta1.WorkflowSucceeded, want: dropped, change: func(s *v1beta1.ApplicationStatus) {
			s.Workflow.Steps = []v1beta1.StepStatus{{SubStepStatus: v1beta1.SubStepStatus{Name: "late", Phase: v1beta1.StepSkipped, Message: "pre check error: x"}}}
		}},
	} {
		app := plantest.App(t, 2, tc.phase, []string{"web", "late"}, tc.policies...)
		if tc.change != nil {
			tc.change(&app.Status)
		}
		inv := plantest.Inventory(app, trackers...)
		if diff := cmp.Diff(tc.want, planned(prune.AfterRun(inv, prune.ScopeOf(inv.Target, true), nil))); diff != "" {
			t.Errorf("a run that is %s (-want +got):\n%s", name, diff)
		}
	}
}

func TestARollbackPrunesOnlyOnceAllIsRestored(t *testing.T) {
	good := plantest.Revision(plantest.App(t, 1, v1beta1.WorkflowSucceeded, nil))
	good.Object = &v1beta1.ApplicationRevision{}
	target := plantest.Target(plantest.App(t, 2, v1beta1.WorkflowFailed, nil)).RolledBackTo(good)
	if before, after := prune.ScopeOf(target, false), prune.ScopeOf(target, true); before != prune.Nothing || after != prune.Everything {
		t.Errorf("the scope is %v before the repair, and %v after it", before, after)
	}
}

func TestWhatADeletionRemoves(t *testing.T) {
	listed := []inventory.Entry{plantest.Entry("ConfigMap/untracked"), plantest.Entry("Deployment/web")}
	for name, tc := range map[string]struct {
		policies       []string
		orphan, refuse bool
	}{
		"everything":                           {},
		"nothing while a policy is faulty":     {policies: []string{"garbage-collect {rules: [{strategy: nevr}]}"}, refuse: true},
		"an orphaning needs no policy to hold": {policies: []string{"garbage-collect {rules: [{strategy: nevr}]}"}, orphan: true},
	} {
		app := plantest.App(t, 2, v1beta1.WorkflowExecuting, nil, tc.policies...)
		inv := plantest.Inventory(app, plantest.Tracker(0, "ConfigMap/lasting"), plantest.Tracker(1, "Service/web"), plantest.Tracker(2, "Deployment/web"))
		plan, err := prune.OnDeletion(inv, listed, tc.orphan)
		if (err != nil) != tc.refuse {
			t.Errorf("%s: the error is %v", name, err)
		}
		if diff := cmp.Diff([]string{"ConfigMap/lasting", "ConfigMap/untracked", "Deployment/web", "Service/web"}, planned(plan)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if slices.ContainsFunc(plan.Objects, func(object prune.Object) bool { return object.Orphan != tc.orphan }) {
			t.Errorf("%s: want Orphan to be %t for each of %+v", name, tc.orphan, plan.Objects)
		}
	}
}
