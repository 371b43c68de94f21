package repair_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/plantest"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// planned lists each object with the number of the revision whose manifest it is brought back to.
func planned(inv *inventory.Inventory, on repair.Options) (objects []string) {
	for _, object := range repair.Plan(inv, on) {
		objects = append(objects, fmt.Sprint(plantest.Name(inventory.KeyOf(object.Entry)), " ", revision.Number(object.Tracker.Revision())))
	}
	slices.Sort(objects)
	return objects
}

func TestWhatIsRepaired(t *testing.T) {
	const applyOnce = "apply-once {enable: true}"
	own, all := []string{"Deployment/web 2"}, []string{"ConfigMap/old 1", "Deployment/web 2"}
	for name, tc := range map[string]struct {
		phase    v1beta1.WorkflowPhase
		policies []string
		on       repair.Options
		change   func(earlier, current *inventory.Tracker)
		want     []string
	}{
		"after a success, only its own objects":      {phase: v1beta1.WorkflowSucceeded, want: own},
		"until then, earlier ones too":               {phase: v1beta1.WorkflowSuspending, want: all},
		"also after a failure":                       {phase: v1beta1.WorkflowFailed, want: all},
		"and while status is behind the trackers":    {phase: v1beta1.WorkflowSucceeded, on: repair.Options{Overtaken: true}, want: all},
		"nothing under an apply-once policy":         {phase: v1beta1.WorkflowExecuting, policies: []string{applyOnce}},
		"nothing after a run under the feature gate": {phase: v1beta1.WorkflowSucceeded, on: repair.Options{ApplyOnce: true}},
		"but what a step waits for":                  {phase: v1beta1.WorkflowExecuting, on: repair.Options{ApplyOnce: true}, want: own},
		"not what a namesake has left": {phase: v1beta1.WorkflowExecuting, want: own, change: func(earlier, _ *inventory.Tracker) {
			earlier.Object.Annotations[inventory.AnnotationAdopted] = "true"
		}},
		"not what a step has deleted, from any manifest": {phase: v1beta1.WorkflowExecuting, want: all[:1], change: func(_, current *inventory.Tracker) {
			current.Entries[0].Deleted = true
		}},
	} {
		earlier, current := plantest.Tracker(1, "Deployment/web", "ConfigMap/old"), plantest.Tracker(2, "Deployment/web")
		if tc.change != nil {
			tc.change(earlier, current)
		}
		inv := plantest.Inventory(plantest.App(t, 2, tc.phase, nil, tc.policies...), earlier, current)
		if diff := cmp.Diff(tc.want, planned(inv, tc.on)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestNoJobIsRunAgain(t *testing.T) {
	inv := plantest.Inventory(plantest.App(t, 2, v1beta1.WorkflowFailed, nil), plantest.Tracker(2, "Job/migrate", "Deployment/web"))
	for _, object := range repair.Plan(inv, repair.Options{}) {
		if object.MayCreate() != (object.Entry.Kind != "Job") {
			t.Errorf("repair may create a %s: %t", object.Entry.Kind, object.MayCreate())
		}
	}
	rolledBack := inventory.New(inv.Target.RolledBackTo(inv.Target.Revision), inv.All)
	if diff := cmp.Diff([]string{"Deployment/web 2"}, planned(rolledBack, repair.Options{})); diff != "" {
		t.Errorf("a rollback (-want +got):\n%s", diff)
	}
}

func TestWhereARollbackReturnsTo(t *testing.T) {
	for name, tc := range map[string]struct {
		succeeded []string
		pruned    string
		moves     []extensions.StateMove
		want      string
		reason    v1beta1.ConditionReason
	}{
		"the newest that succeeded":            {succeeded: []string{"app-v1", "app-v2"}, want: "app-v2", reason: v1beta1.ReasonWorkflowFailed},
		"past one that failed":                 {succeeded: []string{"app-v1"}, want: "app-v1", reason: v1beta1.ReasonWorkflowFailed},
		"never the failed revision itself":     {succeeded: []string{"app-v3"}, reason: v1beta1.ReasonNoGoodRevision},
		"nor one that has been pruned":         {succeeded: []string{"app-v2"}, pruned: "app-v2", reason: v1beta1.ReasonNoGoodRevision},
		"nowhere once state has left a member": {succeeded: []string{"app-v2"}, moves: []extensions.StateMove{{From: "eu"}}, reason: v1beta1.ReasonStateMoved},
	} {
		var history revision.History
		trackers := []*inventory.Tracker{plantest.Tracker(1), plantest.Tracker(2), plantest.Tracker(3)}
		for _, tracker := range trackers {
			stored := &v1beta1.ApplicationRevision{ObjectMeta: metav1.ObjectMeta{Name: tracker.Revision()}}
			stored.Status.Succeeded = slices.Contains(tc.succeeded, stored.Name)
			history.Stored = append(history.Stored, stored)
			if stored.Name == tc.pruned {
				tracker.Object.Annotations[inventory.AnnotationPartial] = "true"
			}
		}
		plan := repair.PlanRollback(plantest.Inventory(plantest.App(t, 3, v1beta1.WorkflowFailed, nil), trackers...), history, tc.moves)
		var got string
		if plan.To != nil {
			got = plan.To.Revision()
		}
		if got != tc.want || plan.Condition.Reason != tc.reason || (plan.Condition.Status == corev1.ConditionTrue) != (tc.want != "") {
			t.Errorf("%s: got %q with %+v, want %q with the reason %s", name, got, plan.Condition, tc.want, tc.reason)
		}
	}
}
