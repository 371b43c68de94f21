package cluster

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/transport"
)

// RequestMetrics times requests under KubeVela's metric name. Register it with Prometheus.
//
// No label holds text from a request's path: a kind is named only if the server has it.
type RequestMetrics struct {
	*prometheus.HistogramVec
	controllerOf func(context.Context) string
}

// NewRequestMetrics returns metrics whose controller label is what controllerOf makes of a request's context.
func NewRequestMetrics(controllerOf func(context.Context) string) *RequestMetrics {
	return &RequestMetrics{controllerOf: controllerOf, HistogramVec: prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "kubevela_controller_client_request_time_seconds",
		Help:    "Time from sending a request for objects until the API server begins its answer. Watches are left out.",
		Buckets: []float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60},
	}, []string{"controller", "cluster", "verb", "kind", "apiVersion", "unstructured"})}
}

// Wrapper returns a transport wrapper for the named cluster, whose API server is at host.
func (m *RequestMetrics) Wrapper(cluster, host string, mapper meta.RESTMapper) transport.WrapperFunc {
	kinds := &kindNames{mapper: mapper}
	return func(next http.RoundTripper) http.RoundTripper {
		return &measuredTransport{next: next, metrics: m, cluster: cluster, prefix: pathPrefixOf(host), kinds: kinds}
	}
}

type measuredTransport struct {
	next    http.RoundTripper
	metrics *RequestMetrics
	cluster string
	prefix  pathPrefix
	kinds   *kindNames
}

// verbLabels spells verbs as KubeVela's dashboards expect them. What is not here is not measured.
var verbLabels = map[string]string{
	"get": "Get", "list": "List", "create": "Create", "update": "Update", "patch": "Patch",
	"delete": "Delete", "deletecollection": "DeleteAllOf",
}

func (t *measuredTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	info := t.prefix.describe(req)
	verb, measured := verbLabels[info.Verb]
	if !measured || !info.IsResourceRequest {
		return t.next.RoundTrip(req)
	}
	if info.Subresource == "status" {
		verb = "Status" + verb
	}
	begin := time.Now()
	resp, err := t.next.RoundTrip(req)
	took := time.Since(begin)

	kind := t.kinds.of(info)
	foreign := !strings.HasSuffix(kind.Group, ".oam.dev")
	t.metrics.WithLabelValues(t.metrics.controllerOf(req.Context()), t.cluster, verb,
		kind.Kind, kind.GroupVersion().String(), strconv.FormatBool(foreign)).Observe(took.Seconds())
	return resp, err
}

// WrappedRoundTripper lets client-go reach the transport's connections.
func (t *measuredTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

// kindNames remembers the kinds of resources, since asking a mapper walks all of its groups.
type kindNames struct {
	mapper meta.RESTMapper
	found  sync.Map // schema.GroupVersionResource to schema.GroupVersionKind
}

func (k *kindNames) of(info *request.RequestInfo) schema.GroupVersionKind {
	resource := schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource}
	if kind, ok := k.found.Load(resource); ok {
		return kind.(schema.GroupVersionKind)
	}
	// To a mapper the core group's empty name means any group, so there may be several answers.
	kinds, _ := k.mapper.KindsFor(resource)
	for _, kind := range kinds {
		if kind.Group == resource.Group {
			k.found.Store(resource, kind)
			return kind
		}
	}
	return schema.GroupVersionKind{Version: "unknown", Kind: "unknown"}
}
