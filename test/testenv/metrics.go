package testenv

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics is one reading of /metrics, by name.
type Metrics map[string]*dto.MetricFamily

// Metrics reads the manager's /metrics.
func (m *Manager) Metrics(t testing.TB) Metrics {
	t.Helper()
	return parseMetrics(t, m.scrape(t))
}

// parseSome parses only the metrics of those names. All of them would be too slow for a loop.
func parseSome(t testing.TB, text string, names ...string) Metrics {
	t.Helper()
	var wanted strings.Builder
	for line := range strings.Lines(text) {
		sample := strings.TrimPrefix(line, "# TYPE ")
		if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(sample, name) }) {
			wanted.WriteString(line)
		}
	}
	return parseMetrics(t, wanted.String())
}

func (m *Manager) scrape(t testing.TB) string {
	t.Helper()
	var text string
	Eventually(t, "/metrics to answer", func() (err error) {
		text, err = m.scrapeOnce(t)
		return err
	})
	return text
}

func (m *Manager) scrapeOnce(t testing.TB) (string, error) {
	code, text, err := Get(t.Context(), "http://"+m.MetricsAddr+"/metrics")
	if err == nil && code != http.StatusOK {
		return "", fmt.Errorf("it gives %d: %s", code, text)
	}
	return text, err
}

func parseMetrics(t testing.TB, text string) Metrics {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	Must(t, err)
	return families
}

// Sum adds up the series of a metric that have all the labels, each given as name=value.
// A histogram gives its number of observations, and an absent metric 0.
func (m Metrics) Sum(name string, labels ...string) float64 {
	var sum float64
	for _, series := range m[name].GetMetric() {
		missing := slices.Clone(labels)
		for _, pair := range series.GetLabel() {
			missing = slices.DeleteFunc(missing, func(label string) bool { return label == pair.GetName()+"="+pair.GetValue() })
		}
		if len(missing) == 0 {
			sum += series.GetCounter().GetValue() + series.GetGauge().GetValue() + float64(series.GetHistogram().GetSampleCount())
		}
	}
	return sum
}

const applicationController = "controller=application"

// The metrics that WaitIdle reads.
const (
	reconcilesMetric = "controller_runtime_reconcile_total"
	workersMetric    = "controller_runtime_active_workers"
	queueMetric      = "workqueue_depth"
	uncheckedMetric  = "mizzen_unchecked_applications"
)

// Reconciles counts the Application reconciles that have ended.
func (m Metrics) Reconciles() int {
	return int(m.Sum(reconcilesMetric, applicationController))
}

// WaitIdle waits until the Application controller has ended at least that many reconciles since it
// started, and has none queued or running. Work that is put off until later does not count.
func (m *Manager) WaitIdle(t testing.TB, reconciles int) {
	t.Helper()
	if !m.WaitIdleOrEnded(t, reconciles) {
		t.Fatal("the manager has ended")
	}
}

// WaitIdleOrEnded is WaitIdle for a manager that a fault may kill meanwhile. It reports whether that is still running.
func (m *Manager) WaitIdleOrEnded(t testing.TB, reconciles int) bool {
	t.Helper()
	idleAt, tries := -1, 0
	look := func() error {
		if !m.Running() {
			return nil
		}
		text, err := m.scrapeOnce(t)
		if err != nil {
			return err
		}
		metrics := parseSome(t, text, reconcilesMetric, workersMetric, queueMetric, uncheckedMetric)
		if metrics[workersMetric] == nil {
			return fmt.Errorf("no controller has started")
		}
		done := metrics.Reconciles()
		queued := metrics.Sum(queueMetric, applicationController) + metrics.Sum(uncheckedMetric)
		running := metrics.Sum(workersMetric, applicationController)
		// A reading is not atomic, so two in a row must agree.
		previous := idleAt
		idleAt = -1
		if queued+running == 0 && done >= reconciles {
			idleAt = done
		}
		if idleAt < 0 || idleAt != previous {
			return fmt.Errorf("%d reconciles of at least %d have ended, %v are queued and %v running", done, reconciles, queued, running)
		}
		return nil
	}
	Eventually(t, "the Application controller to be idle", func() error {
		err := look()
		// The pauses between tries grow, until a short resync period falls into each of them.
		tries++
		if err != nil && tries > 10 {
			err = look()
		}
		return err
	})
	return m.Running()
}
