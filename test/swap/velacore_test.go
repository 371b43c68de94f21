package swap_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// withKubeVelasChart returns a site with KubeVela's CRDs, and the rest of its chart. Both controllers get the arguments of
// the chart's Deployment. Member clusters are off.
func withKubeVelasChart(t *testing.T, webhooks bool) (*site, []*unstructured.Unstructured) {
	t.Helper()
	folder := os.Getenv(testenv.VelaChartVariable)
	if folder == "" {
		t.Skipf("%s does not name KubeVela's chart", testenv.VelaChartVariable)
	}
	s := newSite(t, testenv.Options{})
	_, err := envtest.InstallCRDs(s.env.Config, envtest.CRDInstallOptions{Paths: []string{filepath.Join(folder, "crds")}, ErrorIfPathMissing: true, MaxTime: testenv.Timeout})
	s.must(err)
	chart, err := loader.Load(folder)
	s.must(err)
	install := action.NewInstall(action.NewConfiguration())
	install.DryRunStrategy, install.ReleaseName, install.Namespace = action.DryRunClient, "kubevela", testenv.SystemNamespace
	release, err := install.RunWithContext(t.Context(), chart, map[string]any{
		"admissionWebhooks": map[string]any{"enabled": webhooks}, "multicluster": map[string]any{"enabled": false},
		"featureGates": map[string]any{"enableApplicationScopedPolicies": true},
	})
	s.must(err)
	objects := testenv.Objects(t, release.(*releasev1.Release).Manifest)
	s.createKinds(objects, "Deployment")
	manager := read(s, in(testenv.SystemNamespace, &appsv1.Deployment{ObjectMeta: named("kubevela-vela-core")}))
	s.flags = slices.Concat(manager.Spec.Template.Spec.Containers[0].Args, []string{"--leader-election-namespace=" + testenv.SystemNamespace})
	return s, objects
}

func (s *site) createKinds(objects []*unstructured.Unstructured, suffix string) {
	s.Helper()
	for _, object := range objects {
		if strings.HasSuffix(object.GetKind(), suffix) {
			s.create(object)
		}
	}
}

// newKubeVelaSite has no webhooks. The definitions are the chart's, or else the stand-ins.
func newKubeVelaSite(t *testing.T, theirDefinitions bool) (*site, starter) {
	t.Helper()
	binary := os.Getenv(testenv.VelaCoreVariable)
	if binary == "" {
		t.Skipf("%s does not name a vela-core binary", testenv.VelaCoreVariable)
	}
	s, chart := withKubeVelasChart(t, false)
	if theirDefinitions {
		s.createKinds(chart, "Definition")
	} else {
		s.install(s.scenarioFile("stand-ins"))
	}
	return s, s.velaCore(binary)
}

func TestFromVelaCoreToMizzenAndBack(t *testing.T) {
	for name, theirDefinitions := range map[string]bool{"KubeVela's definitions": true, "stand-ins": false} {
		t.Run(name, func(t *testing.T) {
			s, velaCore := newKubeVelaSite(t, theirDefinitions)
			if theirDefinitions { // the recording is to hold no pods
				s.runPods()
			}
			old := s.populate(velaCore)
			before := s.stored()
			if !theirDefinitions && *record != "" {
				s.record("vela-core", before)
			}
			s.requireCleanPreflight()

			mizzen := s.rollOver(old, s.startMizzen)
			s.requireTakeover(mizzen, before)
			s.requireRepair(configMap("spared"), configMap("before"), secret("login"), in(east, configMap("source")))
			s.carryOn(mizzen)
			s.editWithoutRuns(mizzen)

			before = s.stored()
			s.requireTakeover(s.rollOver(mizzen, velaCore), before)
			s.tearDown()
		})
	}
}

func TestFromMizzenToVelaCoreAndBack(t *testing.T) {
	s, velaCore := newKubeVelaSite(t, false)
	s.runPods()
	mizzen := s.populate(s.startMizzen)
	s.editWithoutRuns(mizzen)

	before := s.stored()
	next := s.rollOver(mizzen, velaCore)
	s.requireTakeover(next, before)
	s.carryOn(next)

	before = s.stored()
	s.requireTakeover(s.rollOver(next, s.startMizzen), before)
	s.tearDown()
}

func TestAShardPassesFromVelaCoreToMizzenAndBack(t *testing.T) {
	s, velaCore := newKubeVelaSite(t, false)
	s.startMizzen("--enable-sharding", "--shard-id=master", "--schedulable-shards=one")
	s.flags = append(s.flags, "--enable-sharding", "--shard-id=one")
	s.lease, s.labels = "kubevela-one", map[string]string{oam.LabelShard: "one"}
	s.runPods()
	old := s.populate(velaCore)

	before := s.stored()
	mizzen := s.rollOver(old, s.startMizzen)
	s.requireTakeover(mizzen, before)
	s.carryOn(mizzen)

	before = s.stored()
	s.requireTakeover(s.rollOver(mizzen, velaCore), before)
	s.tearDown()
}
