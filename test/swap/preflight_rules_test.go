package swap_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// newBareSite has no definitions, since each preflight would compile them all.
func newBareSite(t *testing.T) *site {
	t.Helper()
	s := newSharedSite(t)
	s.must(client.IgnoreAlreadyExists(s.env.Client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: shop}})))
	return s
}

// giveFlags makes them the only arguments of the planted controller, beside leader election.
func (s *site) giveFlags(manager *appsv1.Deployment, flags ...string) {
	s.Helper()
	s.env.Update(s, manager, func() {
		manager.Spec.Template.Spec.Containers = []corev1.Container{{Name: "core", Image: "core", Args: append(flags, "--enable-leader-election")}}
	})
}

// deliver has the running controller deliver an Application, which is labelled with its name.
func (s *site) deliver(name, spec string, args ...any) {
	s.Helper()
	app := application(name)
	app.Labels = map[string]string{"name": name}
	s.must(yaml.UnmarshalStrict(fmt.Appendf(nil, spec, args...), &app.Spec))
	s.create(app)
	s.waitPhase(app, v1beta1.PhaseRunning)
}

const demandingDefinitions = `
apiVersion: cue.oam.dev/v1alpha1
kind: Package
metadata: {name: words}
spec: {path: ext/words, templates: {a.cue: "package words\ngreeting: \"hello\""}}
---
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: demanding}
spec:
  workload: {type: autodetects.core.oam.dev}
  status: {healthPolicy: 'isHealth: context.output.data.text =~ "^hello"'}
  schematic:
    cue:
      template: |
        import ("ext/words", "vela/base64")
        calls: [for text in ["a"] + ["b"] {base64.#Encode & {$params: text}}]
        output: {apiVersion: "v1", kind: "ConfigMap", data: text: words.greeting + calls[1].$returns}
        parameter: {unread: string}
`

func TestPreflightFollowsTheControllersLimitsAndGates(t *testing.T) {
	s := newBareSite(t)
	s.install(demandingDefinitions)
	mizzen := s.startMizzen("--feature-gates=ZstdResourceTracker=true")
	s.deliver("pair", "components: [{name: one, type: demanding, properties: {surplus: x}}, {name: two, type: demanding}]")
	s.stop(mizzen)
	manager := s.plantController()

	s.giveFlags(manager, "--max-components=2", "--max-steps=2", "--max-rendered-objects=2", "--max-evaluation-calls=2")
	s.requireMatches(s.preflight(0), `^Applications: 1, same: 1,`)
	s.giveFlags(manager, "--max-components=1", "--max-steps=1", "--max-rendered-objects=1", "--max-rendered-bytes=800",
		"--feature-gates=EnableCueValidation=true,ValidateUndeclaredParameters=true")
	s.requireMatches(s.preflight(3),
		`blocker: .* has 2 components.*--max-components.* has 2 steps.*--max-steps`, `blocker: .* renders .*--max-rendered-objects.*--max-rendered-bytes`,
		`blocker: .*ValidateUndeclaredParameters.*surplus`, `blocker: .*EnableCueValidation.*unread`)
	for flag, blocker := range map[string]string{
		"--max-decompressed-bytes=800":                         `tracker pair-v1-shop.*--max-decompressed-bytes`,
		"--max-evaluation-calls=1":                             `--max-evaluation-calls`,
		"--enable-cue-version-compatibility=false":             `component "one".*list`,
		"--enable-external-package-for-default-compiler=false": `component "one".*ext/words`,
	} {
		s.giveFlags(manager, flag)
		s.requireMatches(s.preflight(3), `blocker: .*`+blocker)
	}

	s.giveFlags(manager)
	s.requireMatches(s.preflight(2, "-n", "shpo"), `no Application matches`)
	proxy := testenv.NewProxy(t, s.env.Config)
	proxy.Fail(t, http.StatusInternalServerError, func(r testenv.Request) bool { return r.Resource == "customresourcedefinitions" })
	s.requireMatches(s.preflightVia(proxy, 1), `warning: the CRDs are not checked`)

	revision := &v1beta1.ApplicationRevision{ObjectMeta: named("pair-v1")}
	setPolicy := func(text string) {
		s.env.Update(s, revision, func() { revision.Spec.ComponentDefinitions["demanding"].Spec.Status.HealthPolicy = text })
	}
	setPolicy("isHealth: nowhere") // as if only vela-core could read it
	s.requireMatches(s.preflight(1), `at-swap: component "one" would be reported unhealthy: healthPolicy cannot be evaluated`)
	setPolicy("isHealth: true")
	template := revision.Spec.ComponentDefinitions["demanding"].Spec.Schematic.CUE.Template
	setTemplate := func(text string) {
		s.env.Update(s, revision, func() { revision.Spec.ComponentDefinitions["demanding"].Spec.Schematic.CUE.Template = text })
	}
	setTemplate(template + "\nparameter: surpluss?: string") // as if the property had been a misspelling all along
	s.requireMatches(s.preflight(1), `at-next-run: its next run would fail before it writes: component "one": surplus: .*did you mean "surpluss"`)
	setTemplate(template)

	crd := s.registerWithOCM("edge")
	s.preflight(0) // without the flag, neither controller has members
	s.giveFlags(manager, "--enable-cluster-gateway")
	s.requireMatches(s.preflight(3), `^Cluster: blocked\n  blocker: ManagedCluster edge would not be a member`)
	s.install(`{apiVersion: v1, kind: Secret, stringData: {endpoint: "https://127.0.0.1:1", token: t},
		metadata: {name: edge, labels: {cluster.core.oam.dev/cluster-credential-type: ServiceAccountToken}}}`)
	s.requireMatches(s.preflight(3), `blocker: the Secret of cluster edge has no CA.*insecure-skip-tls-verify`)
	s.patch(in(testenv.SystemNamespace, secret("edge")), types.MergePatchType, `{"stringData":{"insecure-skip-tls-verify":"true"}}`)
	s.preflight(0)
	s.giveFlags(manager, "--enable-cluster-gateway", "--cluster-gateway-url=127.0.0.1:1")
	s.requireMatches(s.preflight(3), `blocker: the gateway has no CA.*--cluster-gateway-ca-file`)
	s.delete(crd)
	s.env.WaitGone(s, crd)
}

// registerWithOCM returns the CRD that it has created.
func (s *site) registerWithOCM(name string) *apiextensionsv1.CustomResourceDefinition {
	s.Helper()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	s.must(yaml.UnmarshalStrict([]byte(`
metadata: {name: managedclusters.cluster.open-cluster-management.io}
spec:
  group: cluster.open-cluster-management.io
  scope: Cluster
  names: {kind: ManagedCluster, plural: managedclusters}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`), crd))
	s.create(crd)
	member := testenv.Objects(s, "---\n{apiVersion: cluster.open-cluster-management.io/v1, kind: ManagedCluster, metadata: {name: "+name+"}}")[0]
	testenv.Eventually(s, "the kind to be served", func() error { return s.env.Client.Create(s.Context(), member) })
	return crd
}

// recordAsVelaCore gives an object's entry the form that vela-core stores: its manifest, and no word of a Secret.
func (s *site) recordAsVelaCore(app string, object *corev1.ConfigMap) {
	s.Helper()
	manifest := &corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: named(object.Name), Data: read(s, object).Data}
	manifest.Labels, manifest.Annotations = object.Labels, object.Annotations
	var trackers v1beta1.ResourceTrackerList
	s.must(s.env.Client.List(s.Context(), &trackers, client.MatchingLabels{oam.LabelAppName: app}))
	tracker := &trackers.Items[0]
	s.env.Update(s, tracker, func() {
		for i := range tracker.Spec.ManagedResources {
			entry := &tracker.Spec.ManagedResources[i]
			entry.FieldPath = ""
			if entry.Name == object.Name {
				entry.Raw = &runtime.RawExtension{Object: manifest}
			}
		}
	})
}

func TestPreflightComparesChartsOnlyIfAskedAndShowsNoValueFromASecret(t *testing.T) {
	s := newBareSite(t)
	helmchart, err := os.ReadFile(filepath.Join(testenv.Root(), "charts", "mizzen", "definitions", "component-helmchart.yaml"))
	s.must(err)
	s.install(string(helmchart))
	s.giveFlags(s.plantController())
	chart := func(edition string) map[string]string {
		return map[string]string{"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '{{ .Release.Name }}'}\n" +
			"data: {edition: " + edition + ", word: '{{ .Values.word }}'}"}
	}
	server := testenv.NewChartServer(t, false, nil)
	server.Publish(t, "shop", "1.0.0", chart("first"))
	s.create(&corev1.Secret{ObjectMeta: named("values"), StringData: map[string]string{"values.yaml": "word: hunter2"}})
	mizzen := s.startMizzen()
	const spec = "components: [{name: %s, type: helmchart, properties: {chart: {source: shop, repoURL: %q, version: ^1.0.0}, %s}}]"
	s.deliver("open", spec, "open", server.URL, "values: {word: plain}")
	s.deliver("guarded", spec, "guarded", server.URL, "valuesFrom: [{kind: Secret, name: values}]")
	s.stop(mizzen)

	downloads := server.Requests()
	s.requireMatches(s.preflight(1), `^Application shop/open: uncertain\n  warning: the objects of component "open" are not known`, `uncertain: 2,`)
	s.equal("requests to the repository", downloads, server.Requests())
	s.requireMatches(s.preflight(0, "--download-charts"), `^Applications: 2, same: 2,`)

	server.Publish(t, "shop", "1.1.0", chart("second"))
	s.requireMatches(s.preflight(1, "--download-charts", "-l", "name=open"),
		`at-next-run: update ConfigMap shop/open .*\n(    .*\n)*?    -  edition: first\n    \+  edition: second`)

	s.recordAsVelaCore("guarded", configMap("guarded"))
	s.patch(configMap("guarded"), types.MergePatchType, `{"data":{"edition":"by hand"}}`)
	requireMasked := func(text string, patterns ...string) {
		t.Helper()
		s.requireMatches(text, patterns...)
		if strings.Contains(text, "hunter") {
			t.Errorf("a Secret's value is shown:\n%s", text)
		}
	}
	const repair = `at-swap: update ConfigMap shop/guarded .*\n(    .*\n)*?    \+  edition: '\*\*\* \(after\)'`
	requireMasked(s.preflight(1, "-l", "name=guarded"), repair)
	requireMasked(s.preflight(1, "-l", "name=guarded", "--download-charts"), repair)

	s.patch(secret("values"), types.MergePatchType, `{"stringData":{"values.yaml":"word: hunter3"}}`)
	requireMasked(s.preflight(1, "-l", "name=guarded", "--download-charts"), `at-swap: a run of revision guarded-v1 would start`, `at-swap: update ConfigMap shop/guarded `)
}

const globalPolicy = `
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata: {name: everywhere}
spec:
  scope: Application
  global: true
  schematic: {cue: {template: 'output: components: [for c in context.appComponents {c}, {name: "added", type: "note", properties: text: "x"}]'}}
`

func TestPreflightFollowsTheGatesOfPolicies(t *testing.T) {
	s := newBareSite(t)
	s.install(s.scenarioFile("definitions"))
	s.install(s.scenarioFile("stand-ins"))
	s.install(globalPolicy)
	app := application("new")
	s.must(yaml.UnmarshalStrict([]byte(`
components: [{name: own, type: note, properties: {text: x}}]
policies: [{name: place, type: topology, properties: {clusters: [local]}}]
workflow: {steps: [{name: all, type: deploy, properties: {policies: [place]}}]}`), &app.Spec))
	s.create(app)
	manager := s.plantController()
	for gates, want := range map[string][]string{
		"EnableGlobalPolicies=false": {"own"},
		"EnableGlobalPolicies=true":  {"own", "added"},
	} {
		s.giveFlags(manager, scopedPolicies+","+gates)
		var created []string
		for _, match := range regexp.MustCompile(`at-swap: create ConfigMap shop/(\w+)`).FindAllStringSubmatch(s.preflight(1), -1) {
			created = append(created, match[1])
		}
		s.equal("what would be created with "+gates, want, created)
	}

	s.patch(app, types.JSONPatchType, `[{"op":"replace","path":"/spec/policies/0/properties","value":{"clusterSelector":{"tier":"edge"},"allowEmpty":true}}]`)
	s.giveFlags(manager, "--feature-gates=DeprecatedPolicySpec=true")
	s.equal("whether the old selector is passed over under its gate", false, strings.Contains(s.preflight(1), "create ConfigMap"))
	s.giveFlags(manager)
	s.equal("whether it is named without it", true, strings.Contains(s.preflight(3), `blocker: policy "place": clusterSelector is ignored`))
}
