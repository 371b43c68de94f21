package delivery_test

import (
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// defineWithStatus creates a ComponentDefinition that has status snippets.
func (s *scene) defineWithStatus(name, template string, snippets v1beta1.StatusSnippets) {
	s.Helper()
	s.create(&v1beta1.ComponentDefinition{ObjectMeta: s.meta(name), Spec: v1beta1.ComponentDefinitionSpec{
		Workload:  v1beta1.WorkloadDescriptor{Type: "autodetects.core.oam.dev"},
		Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: template}}, Status: &snippets,
	}})
}

func TestStatusAndTrackersShowNothingOfASecret(t *testing.T) {
	s := newScene(t)
	s.run("a snippet prints a Secret's field", func(s *scene) {
		s.defineWithStatus("login", `output: {apiVersion: "v1", kind: "Secret", stringData: password: "first-" + "sesame"}`, v1beta1.StatusSnippets{
			HealthPolicy: `isHealth: context.output.data.password == "Zmlyc3Qtc2VzYW1l"`,
			CustomStatus: "import \"encoding/base64\"\n" + `message: "\(context.status.healthy): \(base64.Decode(null, context.output.data.password))"`,
			Details:      `password: context.output.data.password`,
		})
		app := s.deliver("app", component("login", "login", "{}"))
		s.equal("the message", "true: (withheld)", app.Status.Services[0].Message)
		s.equal("the details", map[string]string{"password": "(withheld)"}, app.Status.Services[0].Details)
	})
	s.run("a value becomes a number, and comes back in an object's status", func(s *scene) {
		s.createAll(secret("key", `stringData: {pin: "47113"}`))
		s.defineWithStatus("door", `import ("encoding/base64", "strconv", "vela/kube")
key: kube.#Get & {$params: resource: {apiVersion: "v1", kind: "Secret", metadata: {name: "key", namespace: context.namespace}}}
output: {apiVersion: "v1", kind: "Service", spec: ports: [{port: strconv.Atoi("\(base64.Decode(null, key.$returns.data.pin))")}]}`, v1beta1.StatusSnippets{
			CustomStatus: `message: "\(context.output.spec.ports[0].port) \([for c in *context.output.status.conditions | [] {"\(c.reason) \(c.message)"}, ""][0])"`,
		})
		app := s.deliver("app", component("door", "door", "{}"))
		door := read(s, s.service("door"))
		s.equal("the port", int32(47113), door.Spec.Ports[0].Port)
		s.must(env.Client.Status().Patch(s.Context(), door, mergePatch(
			`{"status":{"conditions":[{"type":"Open","status":"False","reason":"Taken","message":"47113 is taken","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`)))
		s.waitStatus(app, "the reason", func() bool { return strings.Contains(app.Status.Services[0].Message, "Taken") })
		s.equal("the message", "(withheld) Taken (withheld)", app.Status.Services[0].Message)
		s.equal("the tracker has the manifest", false, s.entry(s.waitTracked(app), "Service").Raw != nil)
	})
	s.run("a template reads back its own Secret", func(s *scene) {
		s.define("keeper", `output: {apiVersion: "v1", kind: "Secret", stringData: edition: parameter.edition}
outputs: note: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "note", data: text: *context.output.data.password | "none"}
parameter: edition: string`)
		app := s.deliver("app", component("login", "keeper", "{edition: one}"))
		s.patch(s.secret("login"), `{"stringData":{"password":"first-sesame"}}`)
		s.settle()
		s.release(app, component("login", "keeper", "{edition: two}"))
		s.equal("what the template saw", "Zmlyc3Qtc2VzYW1l", s.text("note"))
		s.requireNoLeak(app, "first-sesame")
	})
}

// A hash that comes out alike for two Applications is one that a reader could make from a guess.
func TestHashesOfASecretsValuesAreKeyed(t *testing.T) {
	s := newScene(t)
	s.run("valuesFrom", func(s *scene) {
		s.createAll(secret("values", `stringData: {values.yaml: "text: first-sesame"}`))
		server := s.serveShop(nil)
		hashOf := func(name string) string {
			app := s.deliver(name, shopRelease(server, "1.0.0", "release: {name: "+name+"}, valuesFrom: [{kind: Secret, name: values}]"))
			hash, found := strings.CutPrefix(app.Status.Workflow.AppRevision, name+"-v1-vf-")
			s.equal("the run's key has a hash", true, found)
			return hash
		}
		s.equal("the hashes are alike", false, hashOf("one") == hashOf("two"))
	})
	s.run("the name of an output", func(s *scene) {
		app := s.deliver("app", objects("all", configMap("first", "{}"), `{apiVersion: v1, kind: Secret, stringData: {password: sesame}}`))
		name := s.entry(s.waitTracked(app), "Secret").Name
		file := s.manifestFile(s.app("app", app.Spec.Components...))
		s.mizzen("render", "-f", file).exits(0).prints("name: all-auxiliaryworkload-").omits(name)
		s.mizzen("diff", "-f", s.manifestFile(s.app("app", append(app.Spec.Components, note("more", ""))...))).exits(1).prints("create ConfigMap").omits("Secret")
	})
	s.run("context.revision", func(s *scene) {
		s.createAll(secret("key", "stringData: {password: first-sesame}"))
		s.stepType("reads-key", readsKey)
		s.define("stamped", `output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.appName, data: text: context.revision}
parameter: password: string`)
		hashOf := func(name string) string {
			s.deliverApp(withWorkflow(s.app(name, component("card", "stamped", "{}")), `steps:
- {name: read, type: reads-key, properties: {from: `+s.namespace+`}, outputs: [{name: key, valueFrom: key}]}
- {name: use, type: apply-component, properties: {component: card}, inputs: [{from: key, parameterKey: password}]}`))
			return s.text(name)
		}
		s.equal("the hashes are alike", false, hashOf("one") == hashOf("two"))
	})
}
