package revision

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

func TestWhyANewRunStarts(t *testing.T) {
	for name, tc := range map[string]struct {
		// key is that of the run in status, whose revision is app-v1.
		key                    string
		wanted                 Run
		restartDue, rolledBack bool
		want                   StartReason
	}{
		"nothing has changed":             {key: "app-v1", wanted: Run{Revision: "app-v1"}},
		"an old KubeVela's key":           {key: "app-v1:abc", wanted: Run{Revision: "app-v1"}},
		"the same publishVersion":         {key: "one", wanted: Run{Revision: "app-v1", PublishVersion: "one"}},
		"the run was cleared":             {wanted: Run{Revision: "app-v1"}, want: StartRequested},
		"an edit":                         {key: "app-v1", wanted: Run{Revision: "app-v2"}, want: StartRevision},
		"a version that spells the key":   {key: "app-v1", wanted: Run{Revision: "app-v2", PublishVersion: "app-v1"}, want: StartRevision},
		"another publishVersion":          {key: "one", wanted: Run{Revision: "app-v2", PublishVersion: "two"}, want: StartPublishVersion},
		"no publishVersion any more":      {key: "one", wanted: Run{Revision: "app-v1"}, want: StartUnpublished},
		"other values of a chart":         {key: "app-v1-vf-a", wanted: Run{Revision: "app-v1", ValuesSuffix: "-vf-b"}, want: StartValues},
		"a restart":                       {key: "app-v1", wanted: Run{Revision: "app-v1"}, restartDue: true, want: StartRestart},
		"a step's retry after a rollback": {key: "app-v1", wanted: Run{Revision: "app-v1"}, rolledBack: true, want: StartRestart},
	} {
		status := &v1beta1.ApplicationStatus{LatestRevision: &v1beta1.RevisionReference{Name: "app-v1", RevisionHash: "app-v1"}}
		if tc.key != "" {
			status.Workflow = &v1beta1.WorkflowStatus{AppRevision: tc.key}
		}
		if tc.rolledBack {
			status.Conditions.Set(v1beta1.Condition{Type: v1beta1.ConditionRolledBack, Status: corev1.ConditionTrue})
		}
		chosen := v1beta1.RevisionReference{Name: tc.wanted.Revision, RevisionHash: tc.wanted.Revision}
		if got := WhyNewRun(status, chosen, tc.wanted, tc.restartDue); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestWhichRevisionIsChosen(t *testing.T) {
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Name: "app"}}
	history := History{MaxBytes: 1 << 20}
	for i, step := range []struct {
		component, want string
		isNew           bool
	}{{"a", "app-v1", true}, {"a", "app-v1", false}, {"b", "app-v2", true}, {"a", "app-v1", false}, {"c", "app-v3", true}} {
		app.Spec.Components = []v1beta1.Component{{Name: step.component}}
		snapshot := Take(app, v1beta1.Definitions{})
		choice, err := history.Choose(app, Split{Snapshot: snapshot, Whole: snapshot}, false)
		if err != nil || choice.Ref.Name != step.want || choice.IsNew != step.isNew {
			t.Fatalf("edit %d: got %+v, new: %t, error: %v", i, choice.Ref, choice.IsNew, err)
		}
		if choice.IsNew {
			stored, err := choice.Encode(app, v1beta1.CodecNone, history.MaxBytes)
			if err != nil {
				t.Fatal(err)
			}
			history.Stored = append(history.Stored, stored)
		}
		history.Latest, app.Status.LatestRevision = choice.Revision, &choice.Ref
	}
}

func TestWhenARestartIsDue(t *testing.T) {
	ended := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, tc := range map[string]struct {
		annotation              string
		scheduled               time.Duration
		unfinished, wasPeriodic bool
		// want says whether it is due, whether one stays scheduled, and whether the annotation is taken.
		want [3]bool
	}{
		"no request":                     {},
		"a request is stored first":      {annotation: "true", want: [3]bool{false, true, true}},
		"and is then due":                {scheduled: time.Minute, want: [3]bool{true, false, false}},
		"once the run has finished":      {scheduled: time.Minute, unfinished: true, want: [3]bool{false, true, false}},
		"unless a later run has met it":  {scheduled: -time.Minute},
		"a period that has not passed":   {annotation: "2h", want: [3]bool{false, true, false}},
		"a period that has":              {annotation: "30m", want: [3]bool{true, false, false}},
		"a period that has been removed": {scheduled: 2 * time.Hour, wasPeriodic: true},
	} {
		app := &v1beta1.Application{}
		app.Status.Workflow = &v1beta1.WorkflowStatus{Finished: !tc.unfinished, EndTime: metav1.NewTime(ended)}
		if tc.annotation != "" {
			metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationRestartWorkflow, tc.annotation)
		}
		if tc.scheduled != 0 {
			app.Status.WorkflowRestartScheduledAt = new(metav1.NewTime(ended.Add(tc.scheduled)))
		}
		Restart{At: app.Status.WorkflowRestartScheduledAt, Periodic: tc.wasPeriodic}.Record(&app.Status, metav1.Now())
		if plan := PlanRestart(app, ended.Add(time.Hour)); [3]bool{plan.Due, plan.At != nil, plan.ConsumesAnnotation} != tc.want {
			t.Errorf("%s: got %+v, want %v", name, plan, tc.want)
		}
	}
}

func TestEveryRevisionFitsALabel(t *testing.T) {
	for _, appName := range []string{"app", strings.Repeat("a", 60), strings.Repeat("a-", 31) + "a", strings.Repeat("a-v1", 15)} {
		for _, number := range []int{1, 10, 12345} {
			name := fmt.Sprintf("%s-v%d", appName, number)
			label := Label(name)
			if faults := validation.IsValidLabelValue(label); len(faults) > 0 || FromLabel(appName, label) != name {
				t.Errorf("%s has the label %s, which reads back as %s: %v", name, label, FromLabel(appName, label), faults)
			}
		}
	}
}
