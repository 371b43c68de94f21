package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/mailserver"
	"mizzen.dev/mizzen/test/testenv"
)

func TestUnusualRuns(t *testing.T) {
	s := newScene(t)

	s.run("a policy whose object is refused does not outlast the deadline", func(s *scene) {
		s.create(&v1beta1.PolicyDefinition{ObjectMeta: s.meta("memo"), Spec: v1beta1.PolicyDefinitionSpec{
			Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: `output: {apiVersion: "v1", kind: "ConfigMap", data: "no key": ""}`}},
		}})
		app := withPolicies(s.app("app", note("note", "")), policyOf("memo", "{}"), policyOf("release", "{deadline: 1s}"))
		s.create(app)
		s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
		s.waitMessage(app, "exceeded its deadline", "no key")
	})

	s.run("a wait without a message names its step", func(s *scene) {
		s.stepType("mute", `import "vela/builtin"
wait: builtin.#ConditionalWait`)
		s.waitMessage(s.submitFlow(`steps: [{name: mute, type: mute}]`), `step "mute" is waiting`)
	})

	s.run("the properties of a topology may be in any case", func(s *scene) {
		s.deliverUnder(policyOf("topology", `{Clusters: [local]}`), note("note", "x"))
		s.equal("the note", "x", s.text("note"))
	})

	const thenApproval = `steps: [{name: deploy, type: deploy}, {name: approval, type: suspend, if: 'context.appRevision != "app-v2"'}]`
	safety := policyOf("release", "{rollback: true}")
	fail := func(s *scene, app *v1beta1.Application) {
		s.stepType("fail", failStep)
		env.Update(s, app, func() {
			app.Spec.Components, app.Spec.Workflow = []v1beta1.Component{note("note", "bad")}, nil
			inSteps(app, `{name: deploy, type: deploy}`, `{name: fail, type: fail}`)
		})
		s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
	}
	approved := func(s *scene) *v1beta1.Application {
		app := withPolicies(withWorkflow(s.app("app", note("note", "one")), thenApproval), safety)
		s.create(app)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.resume(app)
		s.waitRunning(app)
		return app
	}

	s.run("an edit during a restart leaves a revision to roll back to", func(s *scene) {
		app := approved(s)
		s.annotate(app, "app.oam.dev/restart-workflow", "true")
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		fail(s, app)
		s.waitMessage(app, "Rolled back from app-v2 to app-v1")
		s.waitText("note", "one")
	})

	s.run("a revision that is used again is no target of an automatic rollback until it succeeds again", func(s *scene) {
		app := approved(s)
		s.release(app, note("note", "two"))
		s.edit(app, note("note", "one"))
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.equal("whether the revision has served", true, read(s, s.revision("app-v1")).Status.Succeeded)
		fail(s, app)
		s.waitMessage(app, "Rolled back from app-v3 to app-v2")
		s.waitText("note", "two")
	})

	s.run("an approval that was given under vela-core holds", func(s *scene) {
		s.stepType("gated", `import ("vela/builtin", "vela/multicluster")
gate: hold: builtin.#Suspend
deploy: multicluster.#Deploy & {$params: {policies: [], parallelism: 1, ignoreTerraformComponent: true}}`)
		app := s.submitFlow(`steps: [{name: gated, type: gated}]`, web("web", "web:1"))
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.resume(app)
		s.waitStatus(app, "the wait for health", func() bool { return stepOf(app, "gated").Reason == v1beta1.StepReasonWait })
		context := s.configMap("workflow-app-context")
		env.Update(s, context, func() {
			context.Data = map[string]string{stepOf(app, "gated").ID + ".hold.suspendTimeStamp": "2026-01-01T00:00:00Z"}
		})
		s.waitRunning(app)
	})

	s.run("a step's template adds a trait that the spec does not name", func(s *scene) {
		s.stepType("labelling", `import "vela/op"
deploy: op.#Deploy & {policies: [], parallelism: 1, ignoreTerraformComponent: true, inlinePolicies: [{
	type: "override", properties: components: [{traits: [{type: "labels", properties: team: "red"}]}]
}]}`)
		s.waitRunning(s.submitFlow(`steps: [{name: deploy, type: labelling}]`, note("note", "one")))
		s.equal("the label", "red", read(s, s.configMap("note")).Labels["team"])
	})

	s.run("status does not print what a Secret gave a component", func(s *scene) {
		s.createAll(`{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: ` + s.namespace + `}, stringData: {key: hunter2}}`)
		s.stepType("read", `import ("encoding/base64", "vela/kube")
read: kube.#Read & {$params: value: {apiVersion: "v1", kind: "Secret", metadata: {name: "key", namespace: context.namespace}}}
key: "\(base64.Decode(null, read.$returns.value.data.key))"`)
		s.define("telling", `output: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}`+"\nparameter: text: string")
		definition := &v1beta1.ComponentDefinition{ObjectMeta: s.meta("telling")}
		env.Update(s, definition, func() {
			definition.Spec.Status = &v1beta1.StatusSnippets{
				HealthPolicy: `isHealth: len(context.output.data.text) == 7`,
				CustomStatus: `message: "\(context.output.metadata.name) has \(context.output.data.text)"`,
				Details:      `text: context.output.data.text`,
			}
		})
		s.settle()
		app := s.submitFlow(`steps:
- {name: read, type: read, outputs: [{name: key, valueFrom: key}]}
- {name: use, type: apply-component, properties: {component: card}, inputs: [{from: key, parameterKey: text}]}`, component("card", "telling", "{}"))
		s.waitRunning(app)
		s.equal("the message", "card has (withheld)", app.Status.Services[0].Message)
		s.equal("status has the value", false, strings.Contains(s.json(app.Status), "hunter2"))
	})
}

func TestAFailedRequestRepeatsNoEffect(t *testing.T) {
	s := newScene(t, "--max-workflow-wait-backoff-time=1")
	toContext := func(write bool) testenv.Match {
		return func(r testenv.Request) bool {
			return r.Resource == "configmaps" && !r.IsWatch() && r.IsWrite() == write && (write || r.Name == "workflow-app-context")
		}
	}
	for name, match := range map[string]testenv.Match{"read": toContext(false), "written": toContext(true)} {
		s.run("a mail while the context cannot be "+name, func(s *scene) {
			server := mailserver.Start(s, mailserver.Options{Mechanism: "PLAIN", Password: "sesame"})
			counter := s.hitCounter()
			s.stepType("mail", `import ("vela/builtin", "vela/email", "vela/http")`+fmt.Sprintf(`
mail: email.#SendEmail & {$params: {
	from: {address: "bot@example.com", password: "sesame", host: "127.0.0.1", port: %d}
	to: ["ops@example.com"], content: {subject: "Released", body: "done"}
}}
`, server.Port)+counter.post("call")+`wait: builtin.#ConditionalWait & {$params: continue: call.$returns.body == "4"}`)
			rule := s.proxy.Fail(s, http.StatusServiceUnavailable, match)
			app := s.submitFlow(`steps: [{name: mail, type: mail}]`)
			rule.WaitHits(s, 2)
			rule.Lift()
			s.waitRunning(app)
			s.equal("mails", 1, len(server.Mails()))
		})
		s.run("a request whose outputs cannot be "+name, func(s *scene) {
			counter := s.hitCounter()
			s.stepType("call", "import \"vela/http\"\n"+counter.post("call"))
			rule := s.proxy.Fail(s, http.StatusServiceUnavailable, match)
			app := s.submitFlow(`steps: [{name: call, type: call, outputs: [{name: ticket, valueFrom: call.$returns.body}]}]`)
			rule.WaitHits(s, 2)
			rule.Lift()
			s.waitRunning(app)
			s.equal("calls", int64(1), counter.hits.Load())
			s.equal("variables", `{"ticket":"1"}`, read(s, s.configMap("workflow-app-context")).Data["vars"])
		})
	}
	s.run("a request whose status fails to be written once", func(s *scene) {
		counter := s.hitCounter()
		s.stepType("call", "import \"vela/http\"\n"+counter.post("call"))
		var failed atomic.Bool
		rule := s.proxy.Fail(s, http.StatusServiceUnavailable, func(r testenv.Request) bool {
			return writesTo("applications")(r) && notCanary(r) && counter.hits.Load() > 0 && failed.CompareAndSwap(false, true)
		})
		s.waitRunning(s.submitFlow(`steps: [{name: call, type: call}]`))
		s.equal("failures and calls", []int64{1, 1}, []int64{int64(rule.Hits()), counter.hits.Load()})
	})
}
