package externalresource

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

var (
	calls = promauto.With(ctrlmetrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "mizzen_external_calls_total", Help: "Calls of a provider, by whether they succeeded.",
	}, []string{"provider", "call", "result"})
	readiness = promauto.With(ctrlmetrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "mizzen_external_resource_ready", Help: "1 while an ExternalResource is ready, and otherwise 0, with the severity.",
	}, []string{"namespace", "name", "provider", "severity"})
)

func (rc *reconciliation) countCall(call string, err error) {
	result := "success"
	if err != nil {
		result = "error"
	}
	calls.WithLabelValues(rc.object.Spec.ProviderRef, call, result).Inc()
}

func recordReadiness(object *extensions.ExternalResource) {
	forgetReadiness(client.ObjectKeyFromObject(object))
	severity := object.Status.Conditions.Get(extensions.ConditionReady).Severity
	gauge := readiness.WithLabelValues(object.Namespace, object.Name, object.Spec.ProviderRef, string(severity)) // starts at 0
	if object.IsReady() {
		gauge.Set(1)
	}
}

func forgetReadiness(key client.ObjectKey) {
	readiness.DeletePartialMatch(prometheus.Labels{"namespace": key.Namespace, "name": key.Name})
}
