package handover_test

import (
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// left is what the handover leaves as it is, and why.
var left = map[string]string{
	"TraitDefinition/env":              "it has been edited",
	"TraitDefinition/command":          "its oldest revision could be deleted",
	"TraitDefinition/hostalias":        "it belongs to Application addon-hosts",
	"TraitDefinition/labels":           "a run would start in default/following",
	"ComponentDefinition/raw":          "a run would start in default/following",
	"PolicyDefinition/release":         "it is not from the Helm release",
	"ConfigMap/service-endpoints-view": "it has been edited",
}

// replaced is some of the rest. An Application pins a revision of annotations.
var replaced = []string{"ComponentDefinition/worker", "TraitDefinition/scaler", "TraitDefinition/annotations", "ConfigMap/component-pod-view"}

func TestFromAChartThatOwnsItsDefinitions(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.fromStandIn(s.clientSide()...)
}

func TestFromAChartWhoseHooksOwnTheDefinitions(t *testing.T) {
	t.Parallel()
	newSite(t).fromStandIn("--set=definitionsByHook=true")
}

func (s *site) fromStandIn(flags ...string) {
	s.copyChart("worker", "raw", "suspend", "annotations", "command", "env", "hostalias", "labels", "scaler", "release", "move-state")
	crds, err := filepath.Glob(filepath.Join(s.chart, "crds", "*.oam.dev_*"))
	s.must(err)
	_, err = envtest.InstallCRDs(s.env.Config, envtest.CRDInstallOptions{Paths: crds, MaxTime: testenv.Timeout})
	s.must(err)
	theirs := append([]string{filepath.Join("testdata", "stand-in"), "--set=webhookService.port=" + s.freePort()}, flags...)
	s.follow(theirs, true, "ConfigMap/vela-core-http-deny-default", "ConfigMap/only-their-view", "TraitDefinition/only-theirs")
}

// Its hooks are certificate Jobs, which cannot run here. test/e2e has them, and its webhooks.
func TestFromKubeVelasChart(t *testing.T) {
	folder := os.Getenv(testenv.VelaChartVariable)
	if folder == "" {
		t.Skipf("%s does not name KubeVela's chart", testenv.VelaChartVariable)
	}
	t.Parallel()
	s := newSite(t)
	s.copyChart()
	s.follow([]string{folder, "--no-hooks", "--set=admissionWebhooks.enabled=false"}, false)
}

// follow takes the chart and flags with which KubeVela is installed, and the further objects that must stay unchanged.
func (s *site) follow(theirs []string, hasWebhooks bool, unchanged ...string) {
	theirs = append(theirs, "--set=image.repository=registry.test:5000/mizzen-core", "--set=image.tag=mizzen-v0.1.0")
	own := "--values=" + s.file("\ufeffadmissionWebhooks: {enabled: true}\r\nadmissionWebhookTimeout: 30\r\nwebhookService: {port: "+s.freePort()+"}\r\n")
	unchanged = append(unchanged, "ConfigMap/vela-addon-registry", "Secret/east", "Secret/mizzen-identity-key", "DefinitionRevision/annotations-v1")
	for name := range left {
		unchanged = append(unchanged, name)
	}
	var manager *testenv.Manager
	var before state

	s.step("Mizzen's image runs in KubeVela's Helm release", func() {
		s.helm(append([]string{"install", release}, theirs...)...)
		s.requireText(s.handover(s.env.Config, 1, own, "--dry-run"), "Mizzen does not hold Lease vela-system/kubevela")
		manager = s.startPod(theirDeployment)
		if hasWebhooks {
			s.awaitAdmission()
		}
		s.runHooks()
		s.populate()
		before = s.state()
	})
	s.step("what would be lost stops the handover", func() { s.checkRefusals(own) })
	s.step("a dry run says what is left, and what will wait", func() { s.checkDryRun(own) })
	s.step("an interrupted handover goes on, and a finished one writes nothing", func() { s.checkInterruptions(own) })
	s.step("the upgrade loses nothing and starts nothing, even at the second try", func() {
		// No pod becomes ready, so the first try fails when all is written and deleted.
		out, _ := s.tryHelm("upgrade", release, s.chart, "-f", s.values, "--wait", "--timeout=1ms")
		s.requireText(out, "UPGRADE FAILED")
		s.requireText(s.handover(s.env.Config, 1, "--dry-run"), "run helm upgrade again")
		s.helm("upgrade", release, s.chart, "-f", s.values)
		s.runHooks()
		manager = s.replacePod(manager, ourDeployment)
		manager.WaitIdle(s, 3)
		s.awaitAdmission()
		s.awaitRevisions()
		s.requireKept(before, unchanged...)
		s.requireCharts(append(replaced, "WorkflowStepDefinition/move-state", "APIService/v1alpha1.cluster.core.oam.dev")...)
		s.checkInstallation()
	})
	s.step("authors start nothing, and what was encrypted can be read", func() {
		for _, name := range []string{"plain", "following", "waiting"} {
			s.patch(application(name), `{"metadata": {"annotations": {"`+oam.AnnotationIdentitySeal+`": "renew"}}}`)
		}
		manager.WaitIdle(s, 6)
		s.requireKept(before, unchanged...)
		login := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-public", Name: "login"}}
		s.patch(login, `{"stringData": {"password": "wrong"}}`)
		s.env.WaitFor(s, login, "its repair", func() bool { return string(login.Data["password"]) == "sesame" })
	})
	s.step("what was left is replaced on request, and later upgrades reach it", s.checkLaterUpgrade)
	s.step("the way back keeps every definition, and starts nothing without autoUpdate", func() {
		s.patch(application("following"), `{"metadata": {"annotations": {"`+oam.AnnotationAutoUpdate+`": null}}}`)
		before = s.state()
		// Each definition gets a further revision, and the deny lists and views go that KubeVela's chart lacks.
		maps.DeleteFunc(before.uids, func(name string, _ any) bool {
			isUnpinned := strings.HasPrefix(name, "DefinitionRevision/") && name != "DefinitionRevision/annotations-v1"
			return isUnpinned || strings.Contains(name, "-schema-") || strings.Contains(name, "http-deny") || strings.HasSuffix(name, "-view")
		})
		s.helm(slices.Concat([]string{"upgrade", release}, theirs, s.clientSide())...)
		manager = s.replacePod(manager, theirDeployment)
		s.runHooks()
		manager.WaitIdle(s, 3)
		s.requireKept(before)
	})
}

func (s *site) checkRefusals(own string) {
	proxy := testenv.NewProxy(s, s.env.Config)
	shard := read(s, &appsv1.Deployment{ObjectMeta: inSystem(theirDeployment)})
	s.during(&appsv1.Deployment{ObjectMeta: inSystem("shard-1"), Spec: shard.Spec}, func() {
		s.during(s.member("west", false), func() {
			s.during(&corev1.Secret{ObjectMeta: inSystem(ourDeployment + "-identity-key"), StringData: map[string]string{"key": "another"}}, func() {
				s.requireText(s.handover(proxy.Config, 1, own, "--write-values", s.values, "--replace=TraitDefinition/hostalias"),
					"Deployment shard-1 runs as service account kubevela-vela-core", "cluster west would be reached without the gateway",
					"has another key", "TraitDefinition/hostalias belongs to Application addon-hosts", "nothing was changed")
			})
		})
	})
	s.requireText(s.handover(proxy.Config, 1, own, "--write-values", s.values, "--replace=TraitDefinition/scalar"), `did you mean "TraitDefinition/scaler"`)
	s.requireText(s.handover(proxy.Config, 1, own, "--write-values", s.values, "-f", s.file("replicaCount: many")), "/replicaCount")
	s.requireNoWrites(proxy.Requests())
	s.requireNoValues()
}

func isChange(r testenv.Request) bool { return r.IsWrite() && !r.DryRun }

func (s *site) requireNoWrites(requests testenv.Requests) {
	s.Helper()
	if writes := requests.Filter(isChange); len(writes) > 0 {
		s.Errorf("want no write, got:\n%s", writes)
	}
}

func (s *site) requireNoValues() {
	s.Helper()
	if _, err := os.Stat(s.values); !errors.Is(err, fs.ErrNotExist) {
		s.Errorf("the values are written though the handover has failed (%v)", err)
	}
}

func (s *site) checkDryRun(own string) {
	const newField = `[{"op": "add", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/later", "value": {"type": "string"}}]`
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "packages.cue.oam.dev"}}
	s.must(s.env.Client.Patch(s.Context(), crd, client.RawPatch(types.JSONPatchType, []byte(newField))))

	proxy := testenv.NewProxy(s, s.env.Config)
	out := s.handover(proxy.Config, 0, own, "--dry-run")
	s.requireNoWrites(proxy.Requests())
	s.requireText(out, "Application default/waiting: its run has not finished", "CRD packages.cue.oam.dev has fields that the chart's lacks (.later)", "keep ConfigMap/vela-addon-registry")
	for name, why := range left {
		s.requireText(out, "leave "+name+": "+why)
	}
	for _, name := range replaced {
		s.requireText(out, "replace "+name+"\n")
	}
	if edited := strings.Count(out, "it has been edited"); edited != 2 {
		s.Errorf("%d objects count as edited:\n%s", edited, out)
	}
	if testing.Verbose() {
		s.Log(out)
	}
}

// checkInterruptions breaks off the replacement of a definition before each of its three writes.
func (s *site) checkInterruptions(own string) {
	for allowed := range 3 {
		proxy := testenv.NewProxy(s, s.env.Config)
		isOfScaler := func(r testenv.Request) bool { return isChange(r) && r.Name == "scaler" }
		proxy.Intercept(s, isOfScaler, func(w http.ResponseWriter, _ testenv.Request, forward func(http.ResponseWriter)) {
			if len(proxy.Requests().Filter(isOfScaler)) > allowed {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			forward(w)
		})
		s.requireText(s.handover(proxy.Config, 1, own, "--write-values", s.values), "could not replace TraitDefinition/scaler")
		s.requireNoValues()
		s.awaitRevisions()
	}
	s.requireText(s.handover(s.env.Config, 0, own, "--write-values", s.values), "replace TraitDefinition/scaler")
	first, err := os.ReadFile(s.values)
	s.must(err)

	proxy := testenv.NewProxy(s, s.env.Config)
	s.handover(proxy.Config, 0, own, "--write-values", s.values)
	s.requireNoWrites(proxy.Requests())
	if second, err := os.ReadFile(s.values); err != nil || string(second) != string(first) {
		s.Errorf("the values were\n%s\nand are (%v)\n%s", first, err, second)
	}
}

func (s *site) checkInstallation() {
	container := read(s, &appsv1.Deployment{ObjectMeta: inSystem(ourDeployment)}).Spec.Template.Spec.Containers[0]
	if container.Image != "registry.test:5000/mizzen-core:mizzen-v0.1.0" || !slices.Contains(container.Args, "--least-privilege=true") {
		s.Errorf("the pod runs %s with %s", container.Image, container.Args)
	}
	for _, gone := range []client.Object{
		&appsv1.Deployment{ObjectMeta: inSystem(theirDeployment)}, &corev1.ServiceAccount{ObjectMeta: inSystem(theirDeployment)},
		configMap("kubevela-cluster-gateway-proxy-config"), configMap("kubevela-vela-core-builtin-definitions"),
	} {
		if s.exists(gone) {
			s.Errorf("%T %s is still there", gone, gone.GetName())
		}
	}
	crd := func(name string) *apiextensionsv1.CustomResourceDefinition {
		return read(s, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	crd("runtimeextensions.extensions.mizzen.dev")
	if _, isKept := crd("packages.cue.oam.dev").Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["later"]; !isKept {
		s.Error("a newer CRD has lost its field")
	}
	if labels := read(s, definition("TraitDefinition/scaler")).GetLabels(); labels["custom.definition.oam.dev/ui-hidden"] != "true" {
		s.Errorf("a user's label is lost: %v", labels)
	}
	if labels := read(s, definition("ComponentDefinition/worker")).GetLabels(); labels["stand-in"] != "" {
		s.Errorf("the old chart's label has stayed: %v", labels)
	}
}

func (s *site) checkLaterUpgrade() {
	out := s.handover(s.env.Config, 0, "--write-values", s.values, "--replace=TraitDefinition/labels,ConfigMap/service-endpoints-view")
	s.requireText(out, "replacing TraitDefinition/labels starts a run of Application default/following", "leave TraitDefinition/env: omitObjects lists it")
	app := application("following")
	s.env.WaitFor(s, app, "that run", func() bool {
		return app.Status.LatestRevision.Name == "following-v2" && app.Status.Phase == v1beta1.PhaseRunning
	})
	s.helm("upgrade", release, s.chart, "-f", s.values)

	// A later chart changes one field of a definition, and drops another.
	const later = `{apiVersion: core.oam.dev/v1beta1, kind: TraitDefinition, metadata: {name: scaler}, spec: {schematic: {cue: {template: "parameter: {...}"}}}}`
	s.must(os.WriteFile(filepath.Join(s.chart, "definitions", "trait-scaler.yaml"), []byte(later), 0o600))
	s.helm("upgrade", release, s.chart, "--reset-then-reuse-values")
	s.requireCharts("TraitDefinition/labels", "TraitDefinition/scaler", "ConfigMap/service-endpoints-view")
	s.requireText(template(read(s, definition("TraitDefinition/env")).Object["spec"]), "// Edited.")
}
