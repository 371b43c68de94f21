package extensions_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	hooks "mizzen.dev/mizzen/api/hooks/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

const passed, blocked, rejected, unavailable = v1beta1.ReasonPassed, v1beta1.ReasonBlocked, v1beta1.ReasonRejected, v1beta1.ReasonExtensionUnavailable

type data = map[string]string

func (s *hookScene) order() (names []string) {
	for _, call := range s.heard("") {
		names = append(names, call.name)
	}
	return names
}

func (s *scene) waitFailed(app *v1beta1.Application) {
	s.Helper()
	env.WaitFor(s, app, "its run to fail", func() bool {
		return app.Status.Phase == v1beta1.PhaseWorkflowFailed && app.Status.ObservedGeneration == app.Generation
	})
}

// With no retry for steps, any wait that counted as a failure would end its run.
func TestHooks(t *testing.T) {
	manager := env.StartManager(t, env.Config, append(plainFlags, "--max-workflow-step-error-retry-times=0", "--concurrent-reconciles=8")...)
	together(t, newHookScene, map[string]func(*hookScene){
		"one life, on the wire": func(s *hookScene) {
			slow := handler("before", beforeApply)
			slow.TimeoutSeconds = 25
			extension := s.extension("e", slow, handler("mutate", mutate), handler("validate", validate), handler("after", afterHealthy), handler("delete", beforeDelete))
			extension.Spec.Settings = data{"calendar": "emea"}
			s.register(extension)
			first := s.heard("discovery.e")[0]
			s.expect("discovery", first.url, "POST /e/hooks.runtime.cluster.x-k8s.io/v1alpha1/discovery?timeout=10s")
			s.expect("its body", first.body, `{"kind":"DiscoveryRequest","apiVersion":"hooks.runtime.cluster.x-k8s.io/v1alpha1"}`)
			s.expect("a handler", extension.Status.Handlers[0], extensions.ExtensionHandler{Name: "after." + extension.Name, Hook: string(afterHealthy), TimeoutSeconds: 10, FailurePolicy: "Fail"})

			app := s.run(s.note("app", "one"))
			s.waitHooks(app, passed, "")
			s.waitHeard("after.e", 1)
			s.become(app, s.note("app", "two"))
			after := s.waitHeard("after.e", 2)[1]
			state := &extensions.ApplicationState{ObjectMeta: s.meta("app")}
			env.WaitFor(s, state, "the note of them", func() bool { return state.Status.Hooks.HealthyRevision == "app-v2" })
			s.expect("the hooks that are noted", state.Status.Hooks, "{app-v2 [BeforeApplicationApply AfterApplicationHealthy] app-v2}")
			s.remove(app)

			release := []string{"before.e", "mutate.e", "validate.e", "after.e"}
			s.expect("the calls", s.order(), append(append(release, release...), "delete.e"))
			before := s.heard("before.e")[1]
			s.expect("a call", before.url, "POST /e/hooks.mizzen.dev/v1alpha1/beforeapplicationapply/before?timeout=25s")
			s.expectIn("its body", before.body, `"kind":"BeforeApplicationApplyRequest","apiVersion":"hooks.mizzen.dev/v1alpha1"`, `"settings":{"calendar":"emea"}`,
				`"application":{"kind":"Application"`, `"text":"two"`, `"revision":{"name":"app-v2"`, `"previousRevision":{"name":"app-v1"`)
			s.expectIn("a review", s.heard("validate.e")[0].body, `"cluster":"local","component":"app","items":[{"uid":"0","object":{"apiVersion":"v1"`)
			s.expectIn("the news of health", after.body, `"clusters":["local"]`)
			metrics := manager.Metrics(s)
			s.expect("the histogram", metrics.Sum("mizzen_hook_call_seconds", "handler=before."+extension.Name, "result=passed"), 2)
			s.expect("the gauge", metrics.Sum("mizzen_extension_discovered", "extension="+extension.Name), 1)
		},
		"a chart's delete hook is reviewed like any object": func(s *hookScene) {
			s.register(s.extension("e", handler("validate", validate)))
			server := testenv.NewChartServer(s, false, nil)
			server.Publish(s, "shop", "1.0.0", map[string]string{
				"templates/hook.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: farewell, annotations: {helm.sh/hook: pre-delete}}, data: {a: b}}",
			})
			app := s.run(s.appOf("app", "components: [{name: shop, type: helmchart, properties: {chart: {source: shop, repoURL: %q}}}]", server.URL))
			s.answer("validate.e", failure("not this one"))
			s.delete(app)
			s.waitHooks(app, rejected, "not this one")
			calls := s.heard("validate.e")
			s.expectIn("the review", calls[len(calls)-1].body, `"component":"shop"`, `"name":"farewell"`)
			s.expect("the hook's keys", len(s.data("farewell")), 0)
			s.answer("validate.e", block(0, ""))
			env.WaitGone(s, app)
		},
		"handlers go by priority and name, and the first error ends the round": func(s *hookScene) {
			early := s.extension("z", handler("b", beforeApply), handler("a", beforeApply))
			early.Spec.Priority = -1
			s.register(early)
			s.register(s.extension("y", handler("a", beforeApply)))
			s.register(s.extension("x", handler("b", beforeApply), handler("c", beforeApply)))
			s.answer("c.x", failure(strings.Repeat("no ", 1000)))
			app := s.note("app", "one")
			s.create(app)
			s.waitHooks(app, rejected, "c.x-"+s.namespace+": no no")
			s.expect("the order", s.order()[:4], "[a.z b.z b.x c.x]")
			s.expect("calls after the error", len(s.heard("a.y")), 0)
			s.expect("the message is cut", len(app.Status.Conditions.Get(v1beta1.ConditionHooksPassed).Message) < 1100, true)
			s.answer("c.x", success)
			s.waitRunning(app)
		},
		"a block lasts its time, and the last release is looked after meanwhile": func(s *hookScene) {
			s.register(s.extension("e", handler("long", beforeApply), handler("short", beforeApply)))
			app := s.run(s.note("app", "one"))
			s.answer("long.e", block(600, "frozen"))
			s.answer("short.e", block(3, "busy"))
			s.become(app, s.note("app", "two"))
			s.waitHooks(app, blocked, fmt.Sprintf("long.e-%s: frozen, short.e-%[1]s: busy", s.namespace))
			s.expectStatus(app, "progressing - BeforeApplicationApply: long.e-"+s.namespace+": frozen")
			s.poke(app)
			s.delete(&corev1.ConfigMap{ObjectMeta: s.meta("app")})
			s.until("the repair", func() bool { return s.data("app")["text"] == "one" })
			calls := s.waitHeard("short.e", 3)
			s.expect("it was left alone", calls[2].at.Sub(calls[1].at) >= 3*time.Second, true)

			s.answer("short.e", block(600, "busier"))
			s.waitHooks(app, blocked, "busier")
			s.answer("long.e", success)
			s.answer("short.e", success)
			s.become(app, s.note("app", "three"))
			s.waitRunning(app)
			s.waitHooks(app, passed, "")
		},
		"a restart is held too, and goes ahead when the extension is deleted": func(s *hookScene) {
			extension, app := s.register(s.extension("e", handler("h", beforeApply))), s.run(s.note("app", "one"))
			ended := app.Status.Workflow.EndTime
			s.answer("h.e", block(600, "frozen"))
			env.Update(s, app, func() { annotated(app, oam.AnnotationRestartWorkflow, "true") })
			s.waitHooks(app, blocked, "frozen")
			s.delete(extension)
			env.WaitFor(s, app, "a second run", func() bool {
				return app.Status.Phase == v1beta1.PhaseRunning && app.Status.Workflow.StartTime.After(ended.Time) && app.Status.Conditions.Get(v1beta1.ConditionHooksPassed).Status == ""
			})
		},
		"repair goes on while a restart from the command line is held": func(s *hookScene) {
			s.register(s.extension("e", handler("h", beforeApply)))
			app := s.run(s.note("app", "one"))
			s.answer("h.e", block(600, "frozen"))
			env.UpdateStatus(s, app, func() { app.Status.Workflow = nil })
			s.waitHooks(app, blocked, "frozen")
			s.delete(&corev1.ConfigMap{ObjectMeta: s.meta("app")})
			s.until("the repair", func() bool { return s.data("app")["text"] == "one" })
		},
		"a publishVersion that spells the last run's name is held like any other": func(s *hookScene) {
			s.register(s.extension("e", handler("h", beforeApply)))
			app := s.run(s.note("app", "one"))
			s.answer("h.e", block(1, "frozen"))
			env.Update(s, app, func() { annotated(app, oam.AnnotationPublishVersion, "app-v1").Spec = s.note("app", "two").Spec })
			s.waitHooks(app, blocked, "frozen")
			s.expect("what is delivered", s.data("app"), data{"text": "one"})
			s.answer("h.e", success)
			s.until("the release", func() bool { return s.data("app")["text"] == "two" })
		},
		"Ignore forgives all but a verdict": func(s *hookScene) {
			lenient := handler("h", beforeApply)
			lenient.FailurePolicy, lenient.TimeoutSeconds = hooks.Ignore, 1
			s.register(s.extension("e", lenient))
			for i, answer := range []string{hang, broken, redirect, "<html>", `{"status": "Failure", "message": "` + strings.Repeat("x", 20<<20) + `"}`} {
				s.answer("h.e", answer)
				s.run(s.note(fmt.Sprint("forgiven", i), "one"))
			}
			s.expect("redirects that were followed", len(s.heard("elsewhere.elsewhere")), 0)
			for name, answer := range (data{"failure": failure("no"), "unknown": `{"status": "Maybe"}`, "empty": "{}"}) {
				s.answer("h.e", answer)
				app := s.note(name, "one")
				s.create(app)
				s.waitHooks(app, rejected, "")
				s.remove(app)
			}
		},
		"an outage uses up no retry": func(s *hookScene) {
			s.register(s.extension("e", handler("h", validate)))
			s.answer("h.e", broken)
			app := s.note("app", "one")
			s.create(app)
			s.waitHooks(app, unavailable, "status 500")
			s.waitHeard("h.e", 3)
			s.expect("what is delivered", s.data("app"), data{})
			s.answer("h.e", success)
			s.waitRunning(app)
			s.waitHooks(app, passed, "")
		},
		"patches build on each other, and repair needs no hook": func(s *hookScene) {
			s.register(s.extension("e", handler("a", mutate), handler("b", mutate), handler("check", validate)))
			s.answer("a.e", patching(hooks.JSONMergePatch, `{"data": {"a": "merged"}}`))
			s.answer("b.e", patching(hooks.JSONPatch, `[{"op": "copy", "from": "/data/a", "path": "/data/b"}]`))
			s.create(&v1beta1.PolicyDefinition{ObjectMeta: s.meta("memo"), Spec: v1beta1.PolicyDefinitionSpec{Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{
				Template: `output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "memo", data: text: "one"}`,
			}}}})
			app := s.note("app", "one")
			app.Spec.Policies = []v1beta1.ApplicationPolicy{{Name: "memo", Type: "memo"}}
			s.run(app)
			s.expectIn("what is validated", s.heard("check.e")[0].body, `"b":"merged"`)
			for _, name := range []string{"app", "memo"} {
				s.expect(name, s.data(name), data{"a": "merged", "b": "merged", "text": "one"})
				s.delete(&corev1.ConfigMap{ObjectMeta: s.meta(name)})
				s.until("the repair", func() bool { return s.data(name)["b"] == "merged" })
			}
			s.expect("calls", len(s.heard("")), 6)
		},
		"a patch cannot change what an object is, or whose": func(s *hookScene) {
			s.register(s.extension("e", handler("h", mutate)))
			for i, patch := range []string{
				`{"metadata": {"name": "other"}}`, `{"metadata": {"namespace": "other"}}`, `{"kind": "Secret"}`, `{"apiVersion": "v2"}`,
				`{"metadata": {"labels": {"app.oam.dev/name": null}}}`, `{"metadata": {"labels": {"app.oam.dev/cluster": "other"}}}`,
			} {
				s.answer("h.e", patching(hooks.JSONMergePatch, patch))
				app := s.note(fmt.Sprint("app", i), "one")
				s.create(app)
				s.waitFailed(app)
				s.waitHooks(app, rejected, "its patch cannot be used")
			}
		},
		"the objects of steps are checked too": func(s *hookScene) {
			s.register(s.extension("e", handler("h", validate)))
			s.answer("h.e", failure("not that"))
			const step = `{name: %[1]s, type: apply-object, if: always, properties: {value: {apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s}, data: {a: b}}}}`
			app := s.appOf("app", `components: [], workflow: {steps: [%s, %s]}`, fmt.Sprintf(step, "app"), fmt.Sprintf(step, "other"))
			s.create(app)
			s.waitFailed(app)
			s.waitHooks(app, rejected, "not that")
			s.expectIn("the request", s.heard("h.e")[0].body, `"component":""`)
			s.expect("each step is asked for", len(s.heard("h.e")), 2)
			s.expect("what is delivered", s.data("app"), data{})
		},
		"a Secret's values are blank unless they are asked for": func(s *hookScene) {
			trusted := s.extension("trusted", handler("h", validate))
			trusted.Spec.SendSecretData = true
			s.register(trusted)
			s.register(s.extension("e", handler("h", mutate)))
			s.answer("h.e", patching(hooks.JSONPatch, `[{"op": "copy", "from": "/stringData/key", "path": "/stringData/copy"}, {"op": "add", "path": "/stringData/more", "value": "added"}]`))
			s.run(s.appOf("app", `components: [{name: keys, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: Secret, stringData: {key: hunter2}}]}}]`))
			items := func(name string) string { return strings.SplitN(s.heard(name)[0].body, `"items"`, 2)[1] }
			s.expectIn("the blank one", items("h.e"), `"stringData":{"key":""}`)
			s.expectIn("the whole one", items("h.trusted"), `"stringData":{"copy":"","key":"hunter2","more":"added"}`)
			s.waitKey("keys", "key", "hunter2")
		},
		"news of health is retried, and blocks nothing": func(s *hookScene) {
			s.register(s.extension("e", handler("h", afterHealthy)))
			s.answer("h.e", failure("not now"))
			app := s.run(s.note("app", "one"))
			s.waitHooks(app, rejected, "not now")
			s.expect("Ready", app.Status.Conditions.Get(v1beta1.ConditionReady).Status, "True")
			s.answer("h.e", success)
			s.waitHooks(app, passed, "")
		},
		"a deletion waits before anything is removed, and asks once": func(s *hookScene) {
			s.register(s.extension("e", handler("h", beforeDelete)))
			app, note := s.run(s.note("app", "one")), &corev1.ConfigMap{ObjectMeta: s.meta("app")}
			env.Update(s, note, func() { note.Finalizers = []string{"test.dev/hold"} })
			s.answer("h.e", block(1, "backing up"))
			s.delete(app)
			s.waitHooks(app, blocked, "backing up")
			s.expectStatus(app, "deleting - BeforeApplicationDelete", "backing up")
			env.WaitFor(s, note, "it to be untouched", func() bool { return note.DeletionTimestamp == nil })
			s.answer("h.e", success)
			s.waitHooks(app, passed, "")
			s.answer("h.e", failure("too late"))
			env.Update(s, note, func() { note.Finalizers = nil })
			env.WaitGone(s, app)
		},
		"selectors choose, and an extension's own namespace is spared": func(s *hookScene) {
			picky := s.extension("picky", handler("h", beforeApply))
			picky.Spec.ApplicationSelector = &metav1.LabelSelector{MatchLabels: data{"tier": "gold"}}
			s.register(picky)
			own := annotated(s.extensionAt("own", ""), extensions.AnnotationInjectCA, s.namespace+"/none")
			own.Spec.ClientConfig.Service = &extensions.ServiceReference{Namespace: s.namespace, Name: "hooks"}
			s.createForNow(own)
			s.waitDiscovery(own, extensions.ReasonNotDiscovered, "does not exist")
			plain, gold := s.run(s.note("plain", "one")), s.note("gold", "one")
			gold.Labels = data{"tier": "gold"}
			s.run(gold)
			s.expect("calls", len(s.heard("")), 1)
			s.expect("the other's condition", plain.Status.Conditions.Get(v1beta1.ConditionHooksPassed).Status, "")
		},
	})
}

// With one worker, an extension gets four calls at once, and two of them from one namespace.
func TestAnExtensionThatHangsForOneNamespaceHoldsUpNoOther(t *testing.T) {
	env.StartManager(t, env.Config, append(plainFlags, "--concurrent-reconciles=1")...)
	s, other := newHookScene(t), newScene(t)
	patient := handler("h", beforeApply)
	patient.TimeoutSeconds = 30
	extension := s.extension("e", patient)
	extension.Spec.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: []string{s.namespace, other.namespace}}}}
	s.register(extension)
	s.answer("h.e", hang)
	s.create(s.note("first", "one"))
	s.create(s.note("second", "one"))
	s.waitHeard("h.e", 2)
	third := s.note("third", "one")
	s.create(third)
	s.waitHooks(third, unavailable, "slow to answer")
	s.expect("calls", len(s.heard("h.e")), 2)
	s.answer("h.e", success)
	other.run(other.note("app", "one"))
}

func TestAnOptionalExtensionThatHangsHoldsUpNobody(t *testing.T) {
	env.StartManager(t, env.Config, append(plainFlags, "--concurrent-reconciles=1")...)
	s, optional := newHookScene(t), handler("h", beforeApply)
	optional.FailurePolicy, optional.TimeoutSeconds = hooks.Ignore, 30
	s.register(s.extension("e", optional))
	s.answer("h.e", broken)
	s.run(s.note("first", "one"))
	s.answer("h.e", hang)
	s.create(s.note("second", "one"))
	s.create(s.note("third", "one"))
	s.waitHeard("h.e", 3)
	s.run(s.note("fourth", "one"))
	s.expect("calls", len(s.heard("h.e")), 3)
}
