package handover_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

func application(name string) *v1beta1.Application {
	return &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
}

func (s *site) patch(object client.Object, text string) {
	s.Helper()
	s.must(s.env.Client.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(text)), client.FieldOwner("user")))
}

// awaitRevisions waits until each definition has a revision of its present spec.
func (s *site) awaitRevisions() {
	s.Helper()
	testenv.Eventually(s, "the definitions' revisions", func() error {
		specs := map[string]any{}
		for _, revision := range s.list("core.oam.dev/v1beta1", "DefinitionRevision") {
			for _, held := range revision.Object["spec"].(map[string]any) {
				if held, isDefinition := held.(map[string]any); isDefinition && held["spec"] != nil {
					specs[revision.GetName()] = held["spec"]
				}
			}
		}
		for _, d := range s.definitions() {
			latest, _, _ := unstructured.NestedString(d.Object, "status", "latestRevision", "name")
			if template(specs[latest]) != template(d.Object["spec"]) || specs[latest] == nil {
				return fmt.Errorf("%s has none", d.GetName())
			}
		}
		return nil
	})
}

func template(spec any) string {
	fields, _ := spec.(map[string]any)
	text, _, _ := unstructured.NestedString(fields, "schematic", "cue", "template")
	return text
}

func (s *site) setTemplate(name, text string) {
	s.Helper()
	s.patch(definition(name), fmt.Sprintf(`{"spec": {"schematic": {"cue": {"template": %q}}}}`, text))
	s.awaitRevisions()
}

// member is this same cluster under another name.
func (s *site) member(name string, hasCA bool) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: inSystem(name), Data: map[string][]byte{
		cluster.KeyEndpoint: []byte(s.env.Config.Host), cluster.KeyCertificate: s.env.Config.CertData, cluster.KeyPrivateKey: s.env.Config.KeyData,
	}}
	secret.Labels = map[string]string{cluster.LabelCredentialType: cluster.CredentialCertificate}
	if hasCA {
		secret.Data[cluster.KeyCA] = s.env.Config.CAData
	}
	return secret
}

// populate does what users do to a cluster over the years.
func (s *site) populate() {
	s.Helper()
	s.awaitRevisions()
	text, err := os.ReadFile(filepath.Join("testdata", "applications.yaml"))
	s.must(err)
	for _, app := range testenv.Objects(s, string(text)) {
		s.must(s.env.Client.Create(s.Context(), app))
	}
	s.env.SetDeploymentReady(s, "default", "plain", true)
	for name, phase := range map[string]v1beta1.Phase{"plain": v1beta1.PhaseRunning, "following": v1beta1.PhaseRunning, "waiting": v1beta1.PhaseWorkflowSuspending} {
		app := application(name)
		s.env.WaitFor(s, app, "the phase "+string(phase), func() bool { return app.Status.Phase == phase })
	}

	s.setTemplate("TraitDefinition/env", "// Edited.\nparameter: {}")
	original := template(read(s, definition("TraitDefinition/command")).Object["spec"])
	s.setTemplate("TraitDefinition/command", "// Tried for a day.\nparameter: {}")
	s.setTemplate("TraitDefinition/command", original)
	s.patch(definition("TraitDefinition/scaler"), `{"metadata": {"labels": {"custom.definition.oam.dev/ui-hidden": "true"}}}`)
	// vela-core leaves such empty fields, and they are no edit.
	s.patch(definition("TraitDefinition/scaler"), `{"spec": {"definitionRef": {"name": ""}, "manageWorkload": false}}`)
	s.patch(definition("TraitDefinition/hostalias"), `{"metadata": {"ownerReferences": [{"apiVersion": "core.oam.dev/v1beta1", "kind": "Application", "name": "addon-hosts", "uid": "1"}]}}`)
	own := definition("PolicyDefinition/release")
	own.Object["spec"] = map[string]any{"schematic": map[string]any{"cue": map[string]any{"template": "parameter: notes: string"}}}
	s.must(s.env.Client.Create(s.Context(), own))
	s.awaitRevisions()

	s.patch(configMap("vela-addon-registry"), `{"data": {"registries": "{\"own\": {\"name\": \"own\"}}"}}`)
	s.patch(configMap("service-endpoints-view"), `{"data": {"template": "status: edited: true"}}`)
	s.must(s.env.Client.Create(s.Context(), s.member("east", true)))
}

func (s *site) list(apiVersion, kind string) []unstructured.Unstructured {
	s.Helper()
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
	s.must(s.env.Client.List(s.Context(), list))
	return list.Items
}

func (s *site) definitions() (all []unstructured.Unstructured) {
	s.Helper()
	for _, kind := range []string{"Component", "Trait", "Policy", "WorkflowStep"} {
		all = append(all, s.list("core.oam.dev/v1beta1", kind+"Definition")...)
	}
	return all
}

// state has what a handover must not lose, by KIND/NAME.
type state struct {
	uids, contents map[string]any
	// runs has each Application's revision and run, and each delivered object's version.
	runs map[string]string
}

func (s *site) state() state {
	s.Helper()
	now := state{uids: map[string]any{}, contents: map[string]any{}, runs: map[string]string{}}
	stored := slices.Concat(s.definitions(), s.list("v1", "ConfigMap"), s.list("v1", "Secret"), s.list("apps/v1", "Deployment"))
	for _, kind := range []string{"Application", "ApplicationRevision", "DefinitionRevision", "ResourceTracker", "WorkloadDefinition"} {
		stored = append(stored, s.list("core.oam.dev/v1beta1", kind)...)
	}
	for _, object := range stored {
		name := object.GetKind() + "/" + object.GetName()
		isHelms := strings.HasPrefix(object.GetName(), release+"-") || strings.HasPrefix(object.GetName(), "sh.helm.")
		if isHelms || object.GetNamespace() == metav1.NamespaceSystem {
			continue
		}
		now.uids[name], now.contents[name] = object.GetUID(), []any{object.Object["spec"], object.Object["data"]}
		if object.GetKind() == "Application" {
			app := read(s, application(object.GetName()))
			now.runs[name] = fmt.Sprint(app.Status.LatestRevision.Name, app.Status.Workflow.AppRevision, app.Status.Workflow.StartTime, app.Status.Workflow.Steps[0].ID)
		} else if slices.Contains([]string{"Deployment/plain", "ConfigMap/following"}, name) {
			now.runs[name] = object.GetResourceVersion()
		}
	}
	return now
}

// requireKept checks that all is still there, that nothing has run, and that the objects which are named are unchanged.
func (s *site) requireKept(before state, unchanged ...string) {
	s.Helper()
	now := s.state()
	maps.DeleteFunc(now.uids, func(name string, _ any) bool { return before.uids[name] == nil })
	if diff := cmp.Diff([]any{before.uids, before.runs}, []any{now.uids, now.runs}); diff != "" {
		s.Errorf("objects and runs (-before +now):\n%s", diff)
	}
	for _, name := range unchanged {
		if diff := cmp.Diff(before.contents[name], now.contents[name]); diff != "" || now.contents[name] == nil {
			s.Errorf("%s (-before +now):\n%s", name, diff)
		}
	}
}

// requireCharts checks that each definition and ConfigMap of the Helm release is exactly the chart's.
func (s *site) requireCharts(atLeast ...string) {
	s.Helper()
	now := s.state()
	for _, object := range testenv.Objects(s, s.helm("get", "manifest", release)) {
		name := object.GetKind() + "/" + object.GetName()
		atLeast = slices.DeleteFunc(atLeast, func(wanted string) bool { return wanted == name })
		if !strings.HasSuffix(object.GetKind(), "Definition") && object.GetKind() != "ConfigMap" {
			continue
		}
		if diff := cmp.Diff([]any{object.Object["spec"], object.Object["data"]}, now.contents[name]); diff != "" {
			s.Errorf("%s (-chart +cluster):\n%s", name, diff)
		}
	}
	if len(atLeast) > 0 {
		s.Errorf("the Helm release lacks %s", atLeast)
	}
}
