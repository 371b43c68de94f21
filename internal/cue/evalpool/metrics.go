package evalpool

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	factory = promauto.With(ctrlmetrics.Registry)

	evaluations = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "mizzen_evaluations_total", Help: "Evaluations, by where and how they ended.",
	}, []string{"lane", "outcome"})
	evaluationSeconds = factory.NewHistogram(prometheus.HistogramOpts{
		Name: "mizzen_evaluation_seconds", Help: "Time for which an evaluation held a place in the pool.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 4, 8),
	})
	waiting = factory.NewGauge(prometheus.GaugeOpts{
		Name: "mizzen_evaluations_waiting", Help: "Evaluations that wait for a place in the pool.",
	})
	slowJobs = factory.NewGauge(prometheus.GaugeOpts{
		Name: "mizzen_evaluations_slow", Help: "Evaluations that run in the slow lane or wait for it.",
	})
	processes = factory.NewGauge(prometheus.GaugeOpts{
		Name: "mizzen_evaluator_processes", Help: "Evaluator processes that are alive.",
	})
	stops = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "mizzen_evaluator_stops_total", Help: "Evaluator processes that have ended, by reason.",
	}, []string{"reason"})
)
