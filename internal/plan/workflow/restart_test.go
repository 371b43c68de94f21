package workflow_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

func TestARestartComesAfterTheRunsEnd(t *testing.T) {
	end := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	finished := &v1beta1.WorkflowStatus{Finished: true, EndTime: metav1.NewTime(end)}
	for _, c := range []struct {
		request   string
		run       *v1beta1.WorkflowStatus
		now, want time.Time
	}{
		{"true", finished, end, end.Add(time.Second)},
		{"true", finished, end.Add(time.Minute), end.Add(time.Minute)},
		{"true", &v1beta1.WorkflowStatus{}, end, time.Time{}},
		{"90m", finished, end.Add(time.Minute), end.Add(90 * time.Minute)},
		{"1ms", finished, end, end.Add(time.Second)},
		{"1h", nil, end, time.Time{}},
		{"2030-01-02T05:04:05+01:00", nil, end, end.Add(time.Hour)},
	} {
		restart, err := workflow.ParseRestart(c.request)
		if got, known := restart.Time(c.run, c.now); err != nil || !got.Equal(c.want) || known == c.want.IsZero() {
			t.Errorf("%s: got %v, %v, %v; want %v", c.request, got, known, err, c.want)
		}
	}
	for _, request := range []string{"", "false", "0s", "-1h", "tomorrow"} {
		if _, err := workflow.ParseRestart(request); err == nil {
			t.Errorf("%q was accepted", request)
		}
	}
}
