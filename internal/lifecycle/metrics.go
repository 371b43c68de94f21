package lifecycle

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

var (
	callSeconds = promauto.With(ctrlmetrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "mizzen_hook_call_seconds", Help: "Calls of the handlers of runtime extensions, by their result.", Buckets: []float64{.01, .05, .25, 1, 5, 10, 30},
	}, []string{"handler", "hook", "result"})
	discovered = promauto.With(ctrlmetrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "mizzen_extension_discovered", Help: "1 if a runtime extension's last discovery has succeeded, and otherwise 0.",
	}, []string{"extension"})
)

func recordDiscovery(object *extensions.RuntimeExtension) {
	if gauge := discovered.WithLabelValues(object.Name); object.Status.Conditions.Get(extensions.ConditionDiscovered).Status == metav1.ConditionTrue {
		gauge.Set(1)
	}
}
