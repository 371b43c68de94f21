package restore

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/revision"
)

func TestWhoPutTheFinalizerThere(t *testing.T) {
	created := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, tc := range map[string]struct {
		manager, field string
		after          time.Duration
		want           bool
	}{
		"the controller, before a crash":     {oam.FieldManager, oam.FinalizerApplication, 0, false},
		"vela-core":                          {live.KubeVelaManager, oam.FinalizerApplication, time.Second, false},
		"whoever created a copy":             {"kubectl-create", oam.FinalizerApplication, 0, true},
		"the controller of the backup's hub": {oam.FieldManager, oam.FinalizerApplication, -time.Hour, true},
		"the controller only wrote status":   {oam.FieldManager, "status", time.Second, true},
	} {
		meta := metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created), ManagedFields: []metav1.ManagedFieldsEntry{{
			Manager: tc.manager, Time: new(metav1.NewTime(created.Add(tc.after))), FieldsV1: metav1.NewFieldsV1(fmt.Sprintf(`{%q:{}}`, tc.field)),
		}}}
		if got := BroughtFinalizer(&meta); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestHowLongMissingRecordsAreWaitedFor(t *testing.T) {
	created := metav1.NewTime(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	for name, tc := range map[string]struct {
		labels map[string]string
		after  time.Duration
		waits  bool
	}{
		"a copy, at first":      {nil, 10 * time.Second, true},
		"a copy, later":         {nil, time.Minute, false},
		"from Velero":           {map[string]string{labelVelero: "monday"}, time.Minute, true},
		"from Velero, too long": {map[string]string{labelVelero: "monday"}, time.Hour, false},
	} {
		app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: created, Labels: tc.labels}}
		status, until := Records{}.Status(app, metav1.NewTime(created.Add(tc.after)))
		if IsAwaitingRecords(&status) != tc.waits || IsRestored(&status) == tc.waits || until.IsZero() == tc.waits {
			t.Errorf("%s: got %v, until %s", name, status.Conditions, until)
		}
	}
}

func TestOnlyARunThatTheRestoreSuspendedGetsTheWantedKey(t *testing.T) {
	wanted := revision.Run{Revision: "shop-v1", ValuesSuffix: "-vf-1"}
	for name, tc := range map[string]struct {
		run  v1beta1.WorkflowStatus
		want string
	}{
		"suspended before any step": {v1beta1.WorkflowStatus{AppRevision: "shop-v1", Suspend: true}, "shop-v1-vf-1"},
		"suspended by a step":       {v1beta1.WorkflowStatus{AppRevision: "shop-v1", Suspend: true, Steps: make([]v1beta1.StepStatus, 1)}, "shop-v1"},
		"of another revision":       {v1beta1.WorkflowStatus{AppRevision: "shop-v2", Suspend: true}, "shop-v2"},
	} {
		status := v1beta1.ApplicationStatus{Workflow: &tc.run, Conditions: v1beta1.Conditions{{Type: v1beta1.ConditionRestored, Status: corev1.ConditionTrue}}}
		CompleteKey(&status, wanted)
		if tc.run.AppRevision != tc.want {
			t.Errorf("%s: got %s", name, tc.run.AppRevision)
		}
	}
}
