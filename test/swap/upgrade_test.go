package swap_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// previousMizzen starts the mizzen-core of an earlier release, or skips the test.
func previousMizzen(t *testing.T, options testenv.Options) (*site, starter) {
	t.Helper()
	binary := os.Getenv("MIZZEN_PREVIOUS_CORE")
	if binary == "" {
		t.Skip("MIZZEN_PREVIOUS_CORE names no binary")
	}
	t.Parallel()
	s := newSite(t, options)
	return s, func(flags ...string) *controller {
		s.Helper()
		proxy := testenv.NewProxy(s, s.env.Config)
		return &controller{Manager: s.env.Launch(s, binary, proxy.Config, slices.Concat(s.flags, flags)...), proxy: proxy, isMizzen: true}
	}
}

func TestAnUpgradeLeavesTheScenarioAlone(t *testing.T) {
	s, previous := previousMizzen(t, testenv.Options{Definitions: true})
	s.flags = replayFlags
	s.runPods()
	s.stop(s.populate(previous))
	before, mizzen := s.stored(), s.startMizzen()
	s.requireTakeover(mizzen, before)
	s.requireRepair(configMap("spared"), configMap("before"), secret("login"), in(east, configMap("source")))
	s.carryOn(mizzen)
}

func TestAnUpgradeLeavesTheExamplesAlone(t *testing.T) {
	s, previous := previousMizzen(t, testenv.Options{Definitions: true})
	s.prompt = []string{metav1.NamespaceAll}
	old := previous()
	s.createExamples()
	s.settle(old)
	s.stop(old)
	t.Logf("%d examples are running", len(s.applications()))
	before := s.stored()
	s.requireTakeover(s.startMizzen(), before)
}

func TestRecordWhatIsNoLongerAccepted(t *testing.T) {
	if *record == "" {
		t.Skip("-record names no version")
	}
	s, previous := previousMizzen(t, testenv.Options{CRDs: true})
	s.flags = replayFlags
	s.setUp()
	s.install(s.scenarioFile("stand-ins"))
	old := previous()
	s.release("lenient-first")
	s.release("lenient-second")
	s.settle(old)
	s.record("lenient", s.stored())
}

func TestStricterRulesWaitForTheNextRun(t *testing.T) {
	for _, path := range recordingsOf(t, "lenient") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := replay(t, path)
			const fails = `\n(  .*\n)*  at-next-run: its next run would fail before it writes: `
			s.requireMatches(s.preflight(1),
				`misspelt-step: differs`+fails+`step "deploy": properties.policy: unknown property`,
				`old-selector: differs`+fails+`policy "edge": clusterSelector is ignored`,
				`misspelt-rule: differs`+fails+`policy "keep": unknown property "stratgy"`,
				`unapproved: differs`+fails+`step "approve": if: context has no field "namespce"`,
				`at-next-run: update ConfigMap shop/db-proxy`,
				`undecided: differs\n(  .*\n)*  at-next-run: step "deploy" was skipped because its condition could not be evaluated`)

			before, mizzen := s.stored(), s.startMizzen()
			s.requireTakeover(mizzen, before)
			for _, app := range s.applications() {
				s.equal("Ready of "+app.Name, corev1.ConditionTrue, app.Status.Conditions.Get(v1beta1.ConditionReady).Status)
			}
			s.requireRepair(configMap("misspelt-step"), configMap("old-selector"), configMap("db-proxy"), configMap("undecided"))

			for _, app := range s.applications() {
				s.patch(&app, types.JSONPatchType, `[{"op":"replace","path":"/spec/components/0/properties/text","value":"next"}]`)
				if app.Name != "overridden" {
					s.waitPhase(&app, v1beta1.PhaseWorkflowFailed)
					s.equal("the text of "+app.Name, "one", read(s, configMap(app.Name)).Data["text"])
				}
			}
			s.waitText("db-proxy", "proxy")
		})
	}
}
