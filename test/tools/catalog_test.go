package tools_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/hack/localchart"
	"mizzen.dev/mizzen/hack/localcluster"
)

// official is an addon of KubeVela's catalog.
type official struct {
	name string
	args []string
	// needsOldCUE says that its template adds lists with +, which the CUE of today's vela refuses. VelaUX enables it instead.
	needsOldCUE bool
	// stopsAt is part of the message with which its run stops, where it needs containers that really run.
	stopsAt string
}

// waves has them in the order of their dependencies. Those of one wave are enabled side by side, since vela polls slowly.
func (s *site) waves() [][]official {
	var shardArgs []string
	if s.setup == localchart.OwnChart {
		shardArgs = []string{"deploymentName=" + localchart.Name, "containerName=mizzen-core"}
	}
	return [][]official{
		{
			{name: "fluxcd"}, {name: "chartmuseum"}, {name: "kube-state-metrics"}, {name: "node-exporter"}, {name: "kube-trigger"},
			{name: "vela-workflow"}, {name: "kubevela-io"}, {name: "mysql-exporter"}, {name: "netlify"}, {name: "vegeta"},
			{name: "ocm-hub-control-plane"}, {name: "velaux"}, {name: "vela-core-shard-manager", args: shardArgs},
		},
		{
			{name: "ocm-gateway-manager-addon"},
			// From here on, most have Flux download a chart. A stand-in reports those as installed.
			{name: "terraform"}, {name: "cert-manager"}, {name: "cloudshell"}, {name: "dex"}, {name: "ingress-nginx"}, {name: "keda"},
			{name: "kruise-rollout"}, {name: "model-training"}, {name: "rollout"}, {name: "trivy-operator"},
			{name: "traefik", args: []string{"--version=v2.6.3-3"}},              // vela picks no pre-release by itself
			{name: "model-serving", args: []string{"--skip-version-validating"}}, // it asks for a Kubernetes before 1.22
		},
		{
			{name: "flink-kubernetes-operator"},
			// vela refuses terraform-azure: one of its definitions has an API version that neither chart serves.
			{name: "terraform-alibaba"}, {name: "terraform-aws"}, {name: "terraform-baidu"},
			{name: "terraform-ec"}, {name: "terraform-gcp"}, {name: "terraform-tencent"}, {name: "terraform-ucloud"},
		},
		{{name: "vela-prism"}},
		{{name: "o11y-definitions"}},
		{{name: "prometheus-server", needsOldCUE: true}, {name: "loki", needsOldCUE: true}, {name: "victoria-metric"}},
		{{name: "grafana", needsOldCUE: true, stopsAt: "prism.oam.dev"}},
	}
}

// ocmCRD is one that OCM's operator would install, if it ran.
const ocmCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clustermanagementaddons.addon.open-cluster-management.io}
spec:
  group: addon.open-cluster-management.io
  scope: Cluster
  names: {kind: ClusterManagementAddOn, plural: clustermanagementaddons}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`

func (s *site) testCatalog() {
	given(s.T, "MIZZEN_VELA_ADDONS")
	given(s.T, "MIZZEN_VELAUX")
	if !localcluster.IsOffline() {
		s.Skip("addons register webhooks, which the API server would call at their cluster addresses; run this under hack/offline.sh")
	}
	s.create(ocmCRD)
	go s.standInForFlux()

	var mu sync.Mutex
	brought, kept := sets.New[object](), sets.New[object]()
	for _, wave := range s.waves() {
		s.sideBySide("enable", wave, func(s *site, addon official) {
			s.enable(addon)
			objects, keptKinds := s.broughtBy(addon.name), s.kindsKeptBy(addon.name)
			mu.Lock()
			defer mu.Unlock()
			brought.Insert(objects...)
			kept.Insert(slices.DeleteFunc(objects, func(o object) bool { return !keptKinds.Has(o.kind) })...)
		})
	}
	// The APIServices of vela-prism have no server here, and while they exist no namespace can be deleted. So it goes first.
	waves := s.waves()
	prism := slices.IndexFunc(waves, func(wave []official) bool { return wave[0].name == "vela-prism" })
	waves = slices.Concat(waves[:prism], waves[prism+1:], waves[prism:prism+1])
	for _, wave := range slices.Backward(waves) {
		s.sideBySide("disable", wave, func(s *site, addon official) {
			s.vela("addon", "disable", addon.name)
			s.awaitGone(application(system, "addon-"+addon.name))
		})
	}
	s.Logf("The addons brought %d objects, and ask to keep %d", len(brought), len(kept))
	s.awaitGone(brought.Difference(kept).UnsortedList()...)
	for o := range kept {
		if !s.exists(o) {
			s.Errorf("%v has gone, although its addon asks to keep it", o)
		}
	}
}

// kindsKeptBy returns the kinds that an addon's own garbage-collect policy never deletes.
func (s *site) kindsKeptBy(addon string) sets.Set[string] {
	s.Helper()
	app, kinds := &v1beta1.Application{}, sets.New[string]()
	s.must(s.client.Get(s.Context(), client.ObjectKey{Namespace: system, Name: "addon-" + addon}, app))
	for _, policy := range app.Spec.Policies {
		if policy.Type == "garbage-collect" {
			for _, kind := range gjson.GetBytes(policy.Properties.Raw, `rules.#(strategy=="never")#.selector.resourceTypes|@flatten`).Array() {
				kinds.Insert(kind.Str)
			}
		}
	}
	return kinds
}

func (s *site) sideBySide(verb string, addons []official, do func(*site, official)) {
	var running errgroup.Group
	running.SetLimit(6) // with more, admission of the largest can miss its 10 s on a small machine
	for _, addon := range addons {
		running.Go(func() error {
			s.run(verb+" "+addon.name, func(s *site) { do(s, addon) })
			return nil
		})
	}
	s.must(running.Wait())
	if s.Failed() {
		s.FailNow() // the next wave depends on this one
	}
}

func (s *site) enable(addon official) {
	if addon.needsOldCUE {
		s.callVelaUX(http.MethodPost, "/addons/"+addon.name+"/enable", "{}")
	} else {
		s.requireText(s.vela(slices.Concat([]string{"addon", "enable", addon.name}, addon.args)...), "enabled successfully")
	}
	if addon.stopsAt == "" {
		s.awaitRunning(system, "addon-"+addon.name)
		return
	}
	s.await(system, "addon-"+addon.name, "get as far as "+addon.stopsAt, func(app *v1beta1.Application) bool {
		run := app.Status.Workflow
		return run != nil && slices.ContainsFunc(run.Steps, func(step v1beta1.StepStatus) bool { return strings.Contains(step.Message, addon.stopsAt) })
	})
}

// standInForFlux reports each HelmRelease as ready, until the test ends. An addon's test fails if that does not succeed.
func (s *site) standInForFlux() {
	ready := client.RawPatch(types.MergePatchType, []byte(`{"status": {"conditions": [
		{"type": "Ready", "status": "True", "reason": "StandIn", "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`))
	wait.UntilWithContext(s.Context(), func(ctx context.Context) {
		releases := &unstructured.UnstructuredList{}
		releases.SetGroupVersionKind(schema.GroupVersionKind{Group: "helm.toolkit.fluxcd.io", Version: "v2beta1", Kind: "HelmReleaseList"})
		_ = s.client.List(ctx, releases)
		for _, release := range releases.Items {
			if _, reported, _ := unstructured.NestedSlice(release.Object, "status", "conditions"); !reported {
				_ = s.client.Status().Patch(ctx, &release, ready)
			}
		}
	}, 2*time.Second)
}
