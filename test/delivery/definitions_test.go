package delivery_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestChangesOfDefinitions(t *testing.T) {
	newScene(t).together(cases{
		"an edit waits for the next revision": func(s *scene) {
			s.define("greeting", greeting("hello"))
			app := s.deliver("app", greet("world"))
			s.settle()

			requests := s.record()
			s.define("greeting", greeting("goodbye"))
			s.requireQuiet()
			s.requireNone("write", requests().Filter(testenv.Request.IsWrite))
			s.requireRecreated(s.configMap("card"))
			s.equal("the repaired text", "hello world", s.text("card"))

			s.release(app, greet("moon"))
			s.equal("the next revision's text", "goodbye moon", s.text("card"))
		},
		"autoUpdate follows an edit without a resync": func(s *scene) {
			s.define("greeting", greeting("hello")+`outputs: extra: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "extra"}`)
			app := s.app("app", greet("world"))
			app.Annotations[oam.AnnotationAutoUpdate] = "true"
			s.deliverApp(app)
			card, extra := read(s, s.configMap("card")), read(s, s.configMap("extra"))

			s.define("greeting", greeting("goodbye"))
			done := s.logLatency("autoUpdate")
			s.waitText("card", "goodbye world")
			done()
			env.WaitGone(s, extra)
			s.requireKept(card)
			s.requireQuiet()
			s.equal("revision", "app-v2", read(s, app).Status.LatestRevision.Name)
			s.equal("tracked objects", []string{"ConfigMap/card"}, s.tracked(*s.waitTracked(app)))
		},
		"a missing one is reported, and its arrival wakes the Application": func(s *scene) {
			app := s.submit("app", greet("world"), note("other", "one"))
			s.waitPhase(app, v1beta1.PhaseRendering)
			if parsed := app.Status.Conditions.Get(v1beta1.ConditionParsed); parsed.Status != corev1.ConditionFalse || !containsAll(parsed.Message, []string{"greeting"}) {
				s.Errorf("Parsed is %+v, want False with the definition named", parsed)
			}
			s.requireNotReady(app, v1beta1.ReasonReconcileError)
			s.waitEvent(app, corev1.EventTypeWarning, "FailedParse", "greeting")
			s.equal("objects", []string{}, s.owned(app))

			s.define("greeting", greeting("hello"))
			s.waitRunning(app)
			s.equal("Parsed", corev1.ConditionTrue, app.Status.Conditions.Get(v1beta1.ConditionParsed).Status)
		},
		"a health policy that is added waits for the next revision": func(s *scene) {
			s.define("plain", "parameter: {}\noutput: "+string(properties(deployment("web", oneContainer)).Raw))
			app := s.submit("app", component("web", "plain", "{}"))
			s.waitPhase(app, v1beta1.PhaseRunning)
			definition := &v1beta1.ComponentDefinition{ObjectMeta: s.meta("plain")}
			env.Update(s, definition, func() {
				definition.Spec.Status = &v1beta1.StatusSnippets{HealthPolicy: "isHealth: context.workloads.ready", CustomStatus: "message: context.workloads.message"}
			})
			before := app.Status.Workflow
			s.requireQuiet()
			s.equal("the run", before, read(s, app).Status.Workflow)
			s.edit(app, component("web", "plain", "{}"), note("other", "new"))
			s.waitComponentMessage(app, "Deployment web is not ready")
		},
	})
}

func TestDefinitionsComeFromTheOwnNamespaceAndThenTheSystemOne(t *testing.T) {
	system := newStoppedScene(t)
	system.define("greeting", greeting("system"))
	system.start("--system-definition-namespace=" + system.namespace)
	system.run("the system namespace", func(s *scene) {
		s.deliver("app", greet("world"))
		s.equal("text", "system world", s.text("card"))
	})
	system.run("the own namespace first", func(s *scene) {
		s.define("greeting", greeting("own"))
		s.settle()
		s.deliver("app", greet("world"))
		s.equal("text", "own world", s.text("card"))
	})
	system.run("not the default one", func(s *scene) {
		app := s.submit("app", web("web", "web:1"))
		s.waitPhase(app, v1beta1.PhaseRendering)
		s.waitMessage(app, "webservice")
	})
}
