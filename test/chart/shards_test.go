package chart_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// deployments gives each Deployment as if it were the whole release.
func (r rendered) deployments() map[string]rendered {
	each := map[string]rendered{}
	for _, object := range r.objects {
		if object.GetKind() == "Deployment" {
			each[object.GetName()] = rendered{objects: []*unstructured.Unstructured{object}}
		}
	}
	return each
}

func TestEachSelectorFindsItsOwnShardsAndNoOthers(t *testing.T) {
	r := render(t, settings{"sharding.shards": "3", "core.metrics.enabled": "true"})
	got := map[string]string{}
	for _, object := range r.objects {
		selector, found, _ := unstructured.NestedStringMap(object.Object, "spec", "selector", "matchLabels")
		if !found {
			selector, _, _ = unstructured.NestedStringMap(object.Object, "spec", "selector")
		}
		var selected []string
		for name, shard := range r.deployments() {
			if len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(shard.deployment(t).Spec.Template.Labels)) {
				selected = append(selected, name)
			}
		}
		slices.Sort(selected)
		if len(selected) > 0 {
			got[object.GetKind()+" "+object.GetName()] = strings.Join(selected, " ")
		}
	}
	want := map[string]string{
		"Deployment mizzen":                 "mizzen",
		"Deployment mizzen-shard-1":         "mizzen-shard-1",
		"Deployment mizzen-shard-2":         "mizzen-shard-2",
		"Service mizzen-webhook":            "mizzen",
		"Service mizzen-metrics":            "mizzen",
		"Service mizzen-shard-metrics":      "mizzen-shard-1 mizzen-shard-2",
		"PodDisruptionBudget mizzen":        "mizzen",
		"PodDisruptionBudget mizzen-shards": "mizzen-shard-1 mizzen-shard-2",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("what is selected (-want +got):\n%s", diff)
	}
}

func TestAShardIsTheMasterWithAnIDAndWithoutTheWebhooks(t *testing.T) {
	each := render(t, settings{"sharding.shards": "2", certManager: "true"}).deployments()
	master, shard := each["mizzen"], each["mizzen-shard-1"]
	if diff := cmp.Diff(append([]string{"--shard-id=shard-1"}, master.args(t)...), shard.args(t)); diff != "" {
		t.Errorf("the shard's arguments (-want +got):\n%s", diff)
	}
	parseArgs(t, shard.args(t))
	for field, want := range map[string][2]string{
		"Deployment{.spec.replicas}": {"2", "1"},
		container("ports[*].name"):   {"healthz metrics webhook", "healthz metrics"},
		pod("volumes[*].name"):       {"tmp certificate", "tmp"},
	} {
		if got := [2]string{master.field(t, field), shard.field(t, field)}; got != want {
			t.Errorf("%s of the master and the shard are %q, want %q", field, got, want)
		}
	}
}

// An upgrade with --reuse-values lacks the newer values, and no upgrade can change a selector.
func TestAnEarlierReleaseCanBeUpgraded(t *testing.T) {
	earlier := settings{"sharding.shards": "null", "podDisruptionBudget": "null", "leastPrivilege": "null", "allowedHosts": "null",
		"core.metrics.enabled": "true", "core.metrics.prometheusRule": "null", "core.metrics.dashboard": "null"}
	for _, s := range []settings{earlier, {"sharding.shards": "3"}} {
		const released = `{"matchLabels":{"app.kubernetes.io/instance":"mizzen","app.kubernetes.io/name":"mizzen"}}`
		if got := render(t, s).deployments()["mizzen"].field(t, "Deployment{.spec.selector}"); got != released {
			t.Errorf("with %v the selector is %s", s, got)
		}
	}
}
