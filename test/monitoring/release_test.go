package monitoring_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/test/testchart"
	"mizzen.dev/mizzen/test/testenv"
)

type alert struct {
	Name        string            `json:"alert"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

type ruleGroups struct {
	Groups []struct {
		Name  string  `json:"name"`
		Rules []alert `json:"rules"`
	} `json:"groups"`
}

type serviceMonitor struct {
	Spec struct {
		Selector  metav1.LabelSelector `json:"selector"`
		Endpoints []struct {
			Port        string `json:"port"`
			HonorLabels bool   `json:"honorLabels"`
		} `json:"endpoints"`
	} `json:"spec"`
}

type dashboard struct {
	UID        string
	Templating struct{ List []struct{ Name, Type string } }
	Panels     []struct {
		Title      string
		Datasource struct{ UID string }
		GridPos    struct{ X, Y, W, H int }
		Targets    []struct{ Expr, LegendFormat string }
	}
}

// release is the chart with two shards and all of its monitoring.
type release []*unstructured.Unstructured

func render(t *testing.T) release {
	t.Helper()
	on := func() map[string]any { return map[string]any{"enabled": true} }
	return testchart.Render(t, testchart.Latest, testenv.SystemNamespace, map[string]any{
		"core":              map[string]any{"metrics": map[string]any{"enabled": true, "serviceMonitor": on(), "prometheusRule": on(), "dashboard": on()}},
		"multicluster":      map[string]any{"metrics": on()},
		"sharding":          map[string]any{"shards": 2, "schedulableShards": "master"},
		"leastPrivilege":    map[string]any{"enabled": false},
		"admissionWebhooks": map[string]any{"enabled": false},
		"workflow":          map[string]any{"step": map[string]any{"errorRetryTimes": 0}},
		"extraArgs":         []any{"--max-evaluation-cpu=1h"},
	})
}

func all[T any](t *testing.T, r release, kind string) (objects []T) {
	t.Helper()
	for _, object := range r {
		if object.GetKind() == kind {
			var typed T
			testenv.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed))
			objects = append(objects, typed)
		}
	}
	if len(objects) == 0 {
		t.Fatalf("the release has no %s", kind)
	}
	return objects
}

func (r release) rules(t *testing.T) ruleGroups {
	t.Helper()
	return all[struct {
		Spec ruleGroups `json:"spec"`
	}](t, r, "PrometheusRule")[0].Spec
}

func (r release) alerts(t *testing.T) (alerts []alert) {
	t.Helper()
	for _, group := range r.rules(t).Groups {
		alerts = append(alerts, group.Rules...)
	}
	return alerts
}

func (r release) dashboard(t *testing.T) (d dashboard) {
	t.Helper()
	for _, configMap := range all[corev1.ConfigMap](t, r, "ConfigMap") {
		for _, text := range configMap.Data {
			if configMap.Labels["grafana_dashboard"] != "" {
				testenv.Must(t, json.Unmarshal([]byte(text), &d))
			}
		}
	}
	if len(d.Panels) == 0 {
		t.Fatal("the dashboard has no panels")
	}
	return d
}

// target is a pod as Prometheus finds it.
type target struct {
	args        []string
	labels      map[string]string
	honorLabels bool
}

// target does the Prometheus Operator's part: it follows the ServiceMonitor to a Deployment's pod, which must be found once.
func (r release) target(t *testing.T, name string) target {
	t.Helper()
	deployments := all[appsv1.Deployment](t, r, "Deployment")
	pod := deployments[slices.IndexFunc(deployments, func(d appsv1.Deployment) bool { return d.Name == name })].Spec.Template
	container, monitor := pod.Spec.Containers[0], all[serviceMonitor](t, r, "ServiceMonitor")[0].Spec
	selects := func(selector, set map[string]string) bool {
		return labels.SelectorFromSet(selector).Matches(labels.Set(set))
	}
	var found []target
	for _, service := range all[corev1.Service](t, r, "Service") {
		port, endpoint := service.Spec.Ports[0], monitor.Endpoints[0]
		leadsToMetrics := slices.ContainsFunc(container.Ports, func(p corev1.ContainerPort) bool {
			return p.Name == port.TargetPort.StrVal && slices.Contains(container.Args, fmt.Sprintf("--metrics-addr=:%d", p.ContainerPort))
		})
		if selects(monitor.Selector.MatchLabels, service.Labels) && selects(service.Spec.Selector, pod.Labels) && port.Name == endpoint.Port && leadsToMetrics {
			found = append(found, target{container.Args, map[string]string{"job": service.Name, "namespace": service.Namespace, "pod": name}, endpoint.HonorLabels})
		}
	}
	if len(found) != 1 {
		t.Fatalf("the ServiceMonitor finds the metrics of %s %d times", name, len(found))
	}
	return found[0]
}
