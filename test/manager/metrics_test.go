package manager

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mizzen.dev/mizzen/test/testenv"
)

const requestTime = "kubevela_controller_client_request_time_seconds"

// waitValues waits until each series, written as a name followed by labels, adds up to its value.
func waitValues(t *testing.T, m *testenv.Manager, want map[string]float64) {
	t.Helper()
	testenv.Eventually(t, "the metrics", func() error {
		metrics := m.Metrics(t)
		var errs []error
		for series, value := range want {
			words := strings.Fields(series)
			if got := metrics.Sum(words[0], words[1:]...); got != value {
				errs = append(errs, fmt.Errorf("%s is %v, want %v", series, got, value))
			}
		}
		return errors.Join(errs...)
	})
}

func TestKubeVelasMetricsAreServedWithTheirLabels(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	m := s.start(t, "--feature-gates=EnableApplicationStatusMetrics=true")
	waitRunning(t, s.createApp(t, "note"))
	m.WaitIdle(t, 1)
	metrics := m.Metrics(t)
	for name, want := range map[string]string{
		"application_reconcile_time_seconds":   "HISTOGRAM begin_phase end_phase",
		"kubevela_app_reconcile_time_seconds":  "HISTOGRAM stage",
		"apply_component_time_seconds":         "HISTOGRAM stage",
		"workflow_finished_time_seconds":       "HISTOGRAM phase",
		"workflowrun_step_duration_ms":         "HISTOGRAM controller step_type",
		"generate_task_runners_time_seconds":   "HISTOGRAM controller",
		"kubevela_cue_render_duration_seconds": "HISTOGRAM definition_kind status",
		requestTime:                            "HISTOGRAM apiVersion cluster controller kind unstructured verb",
		"application_phase_number":             "GAUGE phase",
		"workflow_step_phase_number":           "GAUGE phase step_type",
		"list_resourcetracker_num":             "COUNTER controller",
		"workflowrun_initialized_num":          "COUNTER",
		"kubevela_application_health_status":   "GAUGE app_name namespace",
		"kubevela_application_phase":           "GAUGE app_name namespace",
		"kubevela_application_workflow_phase":  "GAUGE app_name namespace",
	} {
		if metrics.Sum(name) == 0 {
			t.Errorf("%s is absent, or has not been fed", name)
			continue
		}
		got := []string{metrics[name].GetType().String()}
		for _, label := range metrics[name].GetMetric()[0].GetLabel() {
			got = append(got, label.GetName())
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s is %v, want %s", name, got, want)
		}
	}
}

func TestMetricsFollowTheApplications(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	m := s.start(t, "--feature-gates=EnableApplicationStatusMetrics=true")
	kept, gone := s.createApp(t, "kept"), s.createApp(t, "gone")
	waitRunning(t, kept)
	waitRunning(t, gone)
	m.WaitIdle(t, 2)
	statusWrites := s.Requests().Filter(writing("applications"), func(r testenv.Request) bool { return r.Subresource == "status" })
	waitValues(t, m, map[string]float64{
		"application_phase_number":                                             2,
		"application_phase_number phase=running":                               2,
		"workflow_step_phase_number":                                           2,
		"workflow_step_phase_number step_type=apply-component phase=succeeded": 2,
		"workflowrun_initialized_num":                                          2,
		"workflow_finished_time_seconds phase=succeeded":                       2,

		"kubevela_application_health_status app_name=kept namespace=" + s.namespace: 1,
		"kubevela_application_phase app_name=kept":                                  1,
		"kubevela_application_workflow_phase app_name=kept":                         1,

		requestTime + " controller=application cluster=local verb=StatusUpdate kind=Application apiVersion=core.oam.dev/v1beta1 unstructured=false": float64(len(statusWrites)),
		requestTime + " controller=manager verb=Get kind=CustomResourceDefinition":                                                                  3,
	})

	testenv.Must(t, env.Client.Delete(t.Context(), gone))
	env.WaitGone(t, gone)
	waitValues(t, m, map[string]float64{
		"application_phase_number":           1,
		"workflow_step_phase_number":         1,
		"kubevela_application_phase":         1,
		"kubevela_application_health_status": 1,

		requestTime + " verb=Delete kind=ConfigMap apiVersion=v1 unstructured=true": 1,
	})
}

func TestSingleApplicationsHaveNoGaugesWithoutTheGate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	m := s.start(t)
	waitRunning(t, s.createApp(t, "note"))
	waitValues(t, m, map[string]float64{"application_phase_number phase=running": 1})
	for name := range m.Metrics(t) {
		if strings.HasPrefix(name, "kubevela_application_") {
			t.Errorf("%s is served", name)
		}
	}
}
