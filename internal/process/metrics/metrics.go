// Package metrics holds the Application controller's Prometheus metrics, under the names that KubeVela's dashboards use.
package metrics

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Controller is the value of the label "controller".
const Controller = "application"

var (
	factory      = promauto.With(ctrlmetrics.Registry)
	ofController = prometheus.Labels{"controller": Controller}
	seconds      = []float64{0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300}
)

// These metrics are updated as the controller works. Those of Phases are computed at each scrape.
var (
	Reconciles = histogram("application_reconcile_time_seconds",
		"Length of a reconcile, by the Application's phase before and after it.", "begin_phase", "end_phase")
	Stages = histogram("kubevela_app_reconcile_time_seconds",
		"Length of each stage of a reconcile.", "stage")
	ComponentStages = histogram("apply_component_time_seconds",
		"Length of each stage of delivering a batch of components.", "stage")
	Renders = histogram("kubevela_cue_render_duration_seconds",
		"Time to render a component with its traits.", "definition_kind", "status")
	Runs = histogram("workflow_finished_time_seconds",
		"Time from the start of a run to its end, by how it ended.", "phase")
	Plans = histogram("generate_task_runners_time_seconds",
		"Time to work out the steps of a run.", "controller").With(ofController)
	Steps = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: "workflowrun_step_duration_ms", Help: "Milliseconds spent on one try of a step.",
		Buckets: prometheus.ExponentialBuckets(1, 2, 16),
	}, []string{"controller", "step_type"}).MustCurryWith(ofController)
	RunsStarted = factory.NewCounter(prometheus.CounterOpts{
		Name: "workflowrun_initialized_num", Help: "Runs started.",
	})
	TrackerLists = factory.NewCounter(prometheus.CounterOpts{
		Name: "list_resourcetracker_num", Help: "Look-ups of an Application's trackers.", ConstLabels: ofController,
	})
	UncheckedApplications = factory.NewGauge(prometheus.GaugeOpts{
		Name: "mizzen_unchecked_applications", Help: "Applications that were settled when this process began to lead, and have not been checked since.",
	})
	Repairs = factory.NewCounter(prometheus.CounterOpts{
		Name: "mizzen_repairs_total", Help: "Objects restored after someone changed or deleted them.",
	})
	Acts = startingAtZero(prometheus.CounterOpts{
		Name: "mizzen_acts_total", Help: "Edits, approvals, overrides, rollbacks and other acts of users.",
	}, "verb", "Edited", "Approved", "RolledBack", "Overrode")
	Waves = startingAtZero(prometheus.CounterOpts{
		Name: "mizzen_waves_total", Help: "Waves that have started, and that have halted their release.",
	}, "result", "started", "halted")
)

// CountWaiting has each scrape count the reconciles that hold no worker, and those of them that use a member cluster.
func CountWaiting(all, withMember func() int) error {
	return errors.Join(
		registerGauge("mizzen_reconciles_waiting", "Reconciles that wait for something, and hold no worker.", all),
		registerGauge("mizzen_reconciles_awaiting_cluster", "Reconciles that wait, hold no worker, and use a member cluster.", withMember),
	)
}

// MeasureChartCache has each scrape ask for the size of the cached charts.
func MeasureChartCache(bytes func() int) error {
	return registerGauge("kubevela_helm_chart_cache_bytes", "Size of the chart archives in memory.", bytes)
}

func registerGauge(name, help string, value func() int) error {
	return ctrlmetrics.Registry.Register(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) }))
}

// Since observes the seconds that have passed since start. Call it with defer.
func Since(observer prometheus.Observer, start time.Time) {
	observer.Observe(time.Since(start).Seconds())
}

func histogram(name, help string, labels ...string) *prometheus.HistogramVec {
	return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: seconds}, labels)
}

// startingAtZero has the series from the start, since increase() does not see the first count of one that appears later.
func startingAtZero(options prometheus.CounterOpts, label string, values ...string) *prometheus.CounterVec {
	counters := factory.NewCounterVec(options, []string{label})
	for _, value := range values {
		counters.WithLabelValues(value)
	}
	return counters
}
