package definitions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/health"
)

const (
	summaryConfigMap = `{"kind":"ConfigMap","apiVersion":"v1","metadata":{"name":"shop-helm-release"}}`
	wantsAvailable   = `{"healthStatus":[{"resource":{"kind":"Deployment","name":"web"},"condition":{"type":"Available"}}]}`
)

// availableDeployment wants two pods, and is available.
func availableDeployment(updated int) string {
	return fmt.Sprintf(`{"kind":"Deployment","apiVersion":"apps/v1","metadata":{"name":"web","generation":1},"spec":{"replicas":2},"status":{"observedGeneration":1,
		"replicas":2,"updatedReplicas":%d,"readyReplicas":2,"availableReplicas":2,"conditions":[{"type":"Available","status":"True"}]}}`, updated)
}

func withOutputs(in health.Input, properties string, outputs ...string) health.Input {
	in.Component.Properties = &runtime.RawExtension{Raw: []byte(properties)}
	for i, output := range outputs {
		in.Objects = append(in.Objects, health.Object{Trait: oam.AuxiliaryWorkload, Key: fmt.Sprint("output-", i), JSON: json.RawMessage(output)})
	}
	return in
}

// largeChart has a Deployment, 40 CRDs and 40 ConfigMaps, of that many bytes in all. Their fields are sorted, as those of live
// objects are. A value from a Secret has made each of them sensitive.
func largeChart(defs *v1beta1.Definitions, bytes int) health.Input {
	const each, field = 40, `"description":"One of very many.",`
	bulk := "{" + strings.Repeat(field, bytes/(2*each)/len(field)) + `"last":""}`
	outputs := []string{availableDeployment(2)}
	for i := range each {
		outputs = append(outputs,
			fmt.Sprintf(`{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"crd-%d","resourceVersion":"1","uid":"%[1]d"},
				"spec":%s,"status":{"conditions":[{"status":"True","type":"Established"}]}}`, i, bulk),
			fmt.Sprintf(`{"apiVersion":"v1","data":%s,"kind":"ConfigMap","metadata":{"name":"dashboard-%d"}}`, bulk, i))
	}
	in := withOutputs(healthInput(defs, "helmchart", summaryConfigMap), wantsAvailable, outputs...)
	for i := range in.Objects {
		in.Objects[i].Sensitive = true
	}
	return in
}

func TestDefinitionsOfManifestsWaitForWorkloads(t *testing.T) {
	const exempt = `{"kind":"ConfigMap","apiVersion":"v1","metadata":{"annotations":{"app.oam.dev/disable-health-check":"true"}}}`
	const notReady, unmet = "Deployment web is not ready", "Waiting for Available=True on Deployment web"
	defs, checker := typed(t, builtIn(t)), health.New(cueeval.NewInProcess())
	ready, rolling := availableDeployment(2), availableDeployment(1)
	for name, tc := range map[string]struct {
		typ, properties, first, second string
		healthy                        bool
		message                        string
	}{
		"objects that are ready":          {"k8s-objects", "{}", summaryConfigMap, ready, true, ""},
		"the first object is not ready":   {"k8s-objects", "{}", rolling, summaryConfigMap, false, notReady},
		"a later object is not ready":     {"k8s-objects", "{}", summaryConfigMap, rolling, false, notReady},
		"a later copy is not ready":       {"ref-objects", "{}", summaryConfigMap, rolling, false, notReady},
		"only the first copy is ready":    {"ref-objects", "{}", ready, rolling, false, notReady},
		"a chart that is ready":           {"helmchart", wantsAvailable, summaryConfigMap, ready, true, "Deployed"},
		"a chart that is not ready":       {"helmchart", "{}", summaryConfigMap, rolling, false, notReady},
		"options.wait is no exemption":    {"helmchart", `{"options":{"wait":false}}`, summaryConfigMap, rolling, false, notReady},
		"healthStatus is no exemption":    {"helmchart", wantsAvailable, summaryConfigMap, rolling, false, notReady},
		"an exempt chart":                 {"helmchart", "{}", exempt, rolling, true, "Deployed"},
		"an exempt chart's healthStatus":  {"helmchart", wantsAvailable, exempt, summaryConfigMap, false, unmet},
		"a condition of another workload": {"helmchart", wantsAvailable, summaryConfigMap, strings.Replace(ready, "web", "db", 1), false, unmet},
	} {
		got, err := checker.Component(t.Context(), withOutputs(healthInput(defs, tc.typ, tc.first), tc.properties, tc.second))
		must(t, err)
		if got.Healthy != tc.healthy || got.Message != tc.message {
			t.Errorf("%s: got %t, %q; want %t, %q", name, got.Healthy, got.Message, tc.healthy, tc.message)
		}
	}
}

// byteCounter counts the bytes of the contexts that it is sent.
type byteCounter struct {
	cueeval.Evaluator
	bytes int
}

func (c *byteCounter) Status(ctx context.Context, request cueeval.StatusRequest) (cueeval.StatusAnswer, error) {
	c.bytes += len(cueeval.Object(request.Context))
	return c.Evaluator.Status(ctx, request)
}

func TestAChartsSizeDoesNotReachTheEvaluator(t *testing.T) {
	defs := typed(t, builtIn(t))
	sentFor := func(bytes int) int {
		counter := &byteCounter{Evaluator: cueeval.NewInProcess()}
		got, err := health.New(counter).Component(t.Context(), largeChart(defs, bytes))
		if err != nil || !got.Healthy {
			t.Fatalf("got %+v, %v", got, err)
		}
		return counter.bytes
	}
	if small, large := sentFor(0), sentFor(1<<20); small != large {
		t.Errorf("the evaluator got %d bytes for a small chart, and %d for a large one", small, large)
	}
}
