package cluster

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestRequestMetrics(t *testing.T) {
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range []schema.GroupVersionKind{
		{Group: "serving.example.com", Version: "v1", Kind: "Service"},
		{Version: "v1", Kind: "Service"},
		{Group: "core.oam.dev", Version: "v1beta1", Kind: "Application"},
	} {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	metrics := NewRequestMetrics(func(context.Context) string { return "application" })
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(metrics)

	synctest.Test(t, func(t *testing.T) {
		const host = "https://127.0.0.1/prefix"
		transport := metrics.Wrapper("eu", host, mapper)(slowServer{2 * time.Second})
		for _, request := range []string{
			"GET /api/v1/namespaces/a/services/web", "GET /api/v1/namespaces/b/services/db", "GET /api/v1/services",
			"PUT /apis/core.oam.dev/v1beta1/namespaces/a/applications/shop/status",
			"POST /apis/typo.example.com/v1/widgets", "POST /apis/other.example.com/v2/gadgets",
			"GET /api/v1/services?watch=true", "GET /apis",
		} {
			method, path, _ := strings.Cut(request, " ")
			if err := roundTrip(t.Context(), transport, method, host+path); err != nil {
				t.Fatal(err)
			}
		}
	})

	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, series := range families[0].GetMetric() {
		var line string
		for _, label := range series.GetLabel() {
			line += label.GetName() + "=" + label.GetValue() + " "
		}
		got = append(got, fmt.Sprintf("%s%d in %vs", line, series.GetHistogram().GetSampleCount(), series.GetHistogram().GetSampleSum()))
	}
	want := []string{
		"apiVersion=core.oam.dev/v1beta1 cluster=eu controller=application kind=Application unstructured=false verb=StatusUpdate 1 in 2s",
		"apiVersion=unknown cluster=eu controller=application kind=unknown unstructured=true verb=Create 2 in 4s",
		"apiVersion=v1 cluster=eu controller=application kind=Service unstructured=true verb=Get 2 in 4s",
		"apiVersion=v1 cluster=eu controller=application kind=Service unstructured=true verb=List 1 in 2s",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("series (-want +got):\n%s", diff)
	}
}
