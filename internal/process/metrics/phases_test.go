package metrics_test

import (
	"maps"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/process/metrics"
)

func TestUnhealthyApplicationsAreCountedInEveryPhase(t *testing.T) {
	app := func(phase v1beta1.Phase, healthy ...bool) v1beta1.Application {
		app := v1beta1.Application{Status: v1beta1.ApplicationStatus{Phase: phase}}
		for _, h := range healthy {
			app.Status.Services = append(app.Status.Services, v1beta1.ComponentStatus{Healthy: h})
		}
		return app
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.Phases{ReleaseOf: func(*v1beta1.ApplicationStatus) metrics.Release { return metrics.Release{} }, List: func() []v1beta1.Application {
		return []v1beta1.Application{
			app(v1beta1.PhaseRunning, true),
			app(v1beta1.PhaseStarting),
			app(v1beta1.PhaseWorkflowSuspending, true),
			app(v1beta1.PhaseWorkflowSuspending, true, false, false),
			app(v1beta1.PhaseWorkflowFailed, false),
			app(v1beta1.PhaseUnhealthy, false),
			app(v1beta1.PhaseUnhealthy),
		}
	}})
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "mizzen_applications_unhealthy" && series.GetGauge().GetValue() > 0 {
				got[series.GetLabel()[0].GetValue()] = series.GetGauge().GetValue()
			}
		}
	}
	if want := map[string]float64{"workflowSuspending": 1, "workflowFailed": 1, "unhealthy": 2}; !maps.Equal(want, got) {
		t.Errorf("got %v, want %v", got, want)
	}
}
