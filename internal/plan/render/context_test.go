package render_test

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
)

// contexts returns what the component's and the trait's templates see, but for the revision.
func contexts(t *testing.T, change func(*render.Input)) (component, trait string) {
	t.Helper()
	const seen = `seen: {for k, v in context if k != "revision" {(k): v}}`
	in := input(workload+output+"outputs: o: "+seen, output+"outputs: o: "+`seen: {for k, v in context if k != "revision" && k != "outputs" {(k): v}}`)
	change(&in)
	got := objects(t, in)
	return asYAML(t, got[1].Object["seen"]), asYAML(t, got[2].Object["seen"])
}

func asYAML(t *testing.T, value any) string {
	t.Helper()
	if text, ok := value.(string); ok {
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
	}
	text, err := yaml.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestContextWithNothingSet(t *testing.T) {
	const shared = `name: web, namespace: ns, appName: shop, appRevision: shop-v3, appRevisionNum: 3, appLabels: {}, appAnnotations: {},
		publishVersion: "", workflowName: "", cluster: local, replicaKey: "", components: null,
		clusterVersion: {major: "", minor: 0, gitVersion: "", platform: ""}`
	component, trait := contexts(t, func(*render.Input) {})
	expect(t, "component", asYAML(t, "{"+shared+"}"), component)
	expect(t, "trait", asYAML(t, "{"+shared+", componentType: c, output: {apiVersion: v1, kind: W}}"), trait)
}

func TestContextWithEverythingSet(t *testing.T) {
	const shared = `name: web, namespace: prod, appName: shop, appRevision: shop-v3, appRevisionNum: 3, appLabels: {a: b},
		appAnnotations: {app.oam.dev/publishVersion: p1, app.oam.dev/workflowName: w1}, publishVersion: p1, workflowName: w1,
		cluster: eu, replicaKey: k, components: [{name: db, type: c}], parameter: {p: 1},
		clusterVersion: {major: "1", minor: 27, gitVersion: v1.27.3, platform: linux/arm64}`
	component, trait := contexts(t, func(in *render.Input) {
		in.Application.Labels = map[string]string{"a": "b"}
		in.Application.Annotations = map[string]string{oam.AnnotationPublishVersion: "p1", oam.AnnotationWorkflowName: "w1"}
		in.Application.Spec.Components = []v1beta1.Component{{Name: "db", Type: "c"}}
		in.Component.Type, in.Component.Properties, in.Component.Traits[0].Properties = "c@v2", raw(`{"p":1}`), raw(`{"q":2}`)
		in.Placement = render.Placement{Cluster: "eu", Namespace: "prod", ReplicaKey: "k"}
		in.ClusterVersion = version.Info{Major: "1", Minor: "27+", GitVersion: "v1.27.3", Platform: "linux/arm64"}
		in.LiveWorkload = json.RawMessage(`{"kind":"Live","status":{"ready":1}}`)
	})
	expect(t, "component", asYAML(t, "{"+shared+", output: {kind: Live, status: {ready: 1}}}"), component)
	expect(t, "trait", asYAML(t, "{"+shared+", componentType: c-v2, output: {apiVersion: v1, kind: W, status: {ready: 1}}}"), trait)
}

// The hashes are those that vela-core at 5a44b5f1 gave these components.
func TestRevisionIsVelaCores(t *testing.T) {
	for want, component := range map[string]string{
		"315da0fd8860428a": `{name: a, type: webservice, properties: {image: i, addRevisionLabel: true}}`,
		"3b4e8a3e41e9caf3": `{name: b, type: webservice, properties: {image: i, addRevisionLabel: true, cmd: ["a && <b>", "é"], ports: [{port: 80}]},
			traits: [{type: scaler, properties: {replicas: 2}}, {type: labels}]}`,
		"8c70297752c4d5bd": `{name: c, type: webservice, dependsOn: [d], outputs: [{name: o, valueFrom: output.kind}], scopes: {a: b},
			externalRevision: x, properties: {image: i, addRevisionLabel: true}}`,
	} {
		in := input(workload+"output: revision: context.revision", "patch: {}")
		defs := in.Definitions
		defs.ComponentDefinitions["webservice"] = defs.ComponentDefinitions["c"]
		defs.TraitDefinitions["scaler"], defs.TraitDefinitions["labels"] = defs.TraitDefinitions["t"], defs.TraitDefinitions["t"]
		in.Component = v1beta1.Component{}
		if err := yaml.Unmarshal([]byte(component), &in.Component); err != nil {
			t.Fatal(err)
		}
		expect[any](t, "revision of "+in.Component.Name, want, objects(t, in)[0].Object["revision"])
	}
}
