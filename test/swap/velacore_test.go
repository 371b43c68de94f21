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
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"mizzen.dev/mizzen/test/testenv"
)

// newKubeVelaSite has KubeVela's CRDs and its chart's Deployment, whose arguments both controllers get. Webhooks and member
// clusters are off. The definitions are the chart's too, or else the stand-ins.
func newKubeVelaSite(t *testing.T, theirDefinitions bool) (*site, starter) {
	t.Helper()
	binary, folder := os.Getenv(testenv.VelaCoreVariable), os.Getenv(testenv.VelaChartVariable)
	if binary == "" || folder == "" {
		t.Skipf("%s and %s do not name a vela-core binary and its chart", testenv.VelaCoreVariable, testenv.VelaChartVariable)
	}
	s := newSite(t, testenv.Options{})
	_, err := envtest.InstallCRDs(s.env.Config, envtest.CRDInstallOptions{Paths: []string{filepath.Join(folder, "crds")}, ErrorIfPathMissing: true, MaxTime: testenv.Timeout})
	s.must(err)
	chart, err := loader.Load(folder)
	s.must(err)
	install := action.NewInstall(action.NewConfiguration())
	install.DryRunStrategy, install.ReleaseName, install.Namespace = action.DryRunClient, "kubevela", testenv.SystemNamespace
	off := func() map[string]any { return map[string]any{"enabled": false} }
	release, err := install.RunWithContext(t.Context(), chart, map[string]any{
		"admissionWebhooks": off(), "multicluster": off(), "featureGates": map[string]any{"enableApplicationScopedPolicies": true},
	})
	s.must(err)
	for _, object := range testenv.Objects(t, release.(*releasev1.Release).Manifest) {
		if object.GetKind() == "Deployment" || theirDefinitions && strings.HasSuffix(object.GetKind(), "Definition") {
			s.create(object)
		}
	}
	if !theirDefinitions {
		s.install(s.scenarioFile("stand-ins"))
	}
	manager := read(s, in(testenv.SystemNamespace, &appsv1.Deployment{ObjectMeta: named("kubevela-vela-core")}))
	s.flags = slices.Concat(manager.Spec.Template.Spec.Containers[0].Args, []string{"--leader-election-namespace=" + testenv.SystemNamespace})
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
