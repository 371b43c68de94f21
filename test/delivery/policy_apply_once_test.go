package delivery_test

import (
	"fmt"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func keepOf(name, strategy string) v1beta1.ApplicationPolicy {
	return policyOf("apply-once", fmt.Sprintf(`{enable: true, rules: [{selector: {resourceNames: [%s]}, strategy: %s}]}`, name, strategy))
}

func TestPolicyApplyOnceForEverything(t *testing.T) {
	s := newScene(t)
	blanket := policyOf("apply-once", `{enable: true}`)
	for name, turnOn := range map[string]func(*v1beta1.Application){
		"the policy":      func(app *v1beta1.Application) { withPolicies(app, blanket) },
		"the addon label": func(app *v1beta1.Application) { app.Labels[oam.LabelAddon] = "tools" },
	} {
		s.run(name, func(s *scene) {
			app := s.app("app", note("note", "one"), objects("key", secret("key", `stringData: {key: one}`)))
			turnOn(app)
			current := s.waitTracked(s.deliverApp(app))
			s.equal("a recorded manifest", true, s.entry(current, "ConfigMap").Raw == nil)
			s.equal("Secrets, companions included", 1, len(s.secretsHere()))
			s.setText("note", "theirs")
			s.delete(s.secret("key"))
			s.waitMessage(app, "Secret", "is missing")

			s.forceDelete(current)
			s.waitTracked(app)
			s.settle()
			s.equal("text after the tracker was written again", "theirs", s.text("note"))
			s.equal("the Secret is back", false, s.exists(s.secret("key")))

			s.release(app, note("note", "two"))
			s.equal("text after a release", "two", s.text("note"))
			s.remove(app)
		})
	}
	s.run("an addon's own policy wins over the label", func(s *scene) {
		app := withPolicies(s.app("app", note("note", "one")), policyOf("apply-once", `{enable: false}`))
		app.Labels[oam.LabelAddon] = "tools"
		s.deliverApp(app)
		s.requireRecreated(s.configMap("note"))
	})
	s.run("a step does not wait for ever for a deleted object", func(s *scene) {
		app := withPolicies(s.app("app", web("web", "web:1")), blanket)
		s.create(app)
		s.waitStep(app, "web", v1beta1.StepRunning)
		s.requireRecreated(s.deployment("web"))
		s.waitRunning(app)
	})
	for name, before := range map[string]string{"rollback was on before": `{rollback: true}`, "rollback comes with the bad release": `{}`} {
		s.run(name, func(s *scene) {
			app := s.deliverApp(withPolicies(s.app("app", web("web", "web:1")), blanket, policyOf("release", before)))
			s.equal("a recorded manifest", before != `{}`, s.entry(s.waitTracked(app), "Deployment").Raw != nil)
			s.rewrite(app, []v1beta1.ApplicationPolicy{blanket, policyOf("release", `{deadline: 1s, rollback: true}`)}, web("web", "web:typo"))
			s.waitMessage(app, "Rolled back")
			live := s.waitImage("web", "web:1")
			s.waitStatus(app, "the failed run's tracker to go", func() bool { return len(s.trackers(app)) == 1 })

			env.Update(s, live, func() { mainContainer(live).Image = "theirs:1" })
			s.settle()
			s.equal("image", "theirs:1", mainContainer(read(s, live)).Image)
		})
	}
}

func TestPolicyApplyOnceForFields(t *testing.T) {
	s := newScene(t)
	two := trait("scaler", `{replicas: 2}`)
	for affect, want := range map[string]struct{ afterRepair, afterRelease int }{
		"always": {7, 7}, "onStateKeep": {7, 2},
	} {
		s.run("affect "+affect, func(s *scene) {
			app := s.deliverUnder(policyOf("apply-once", `{enable: true, rules: [{selector: {resourceTypes: [Deployment]},
				strategy: {path: [spec.replicas], affect: `+affect+`}}]}`), web("web", "web:1", two))
			s.scale("web", 7, "kubectl")
			live := s.deployment("web")
			env.Update(s, live, func() { mainContainer(live).Image = "stray:1" })
			s.waitImage("web", "web:1")
			s.equal("replicas after a repair", want.afterRepair, s.replicas("web"))
			s.release(app, web("web", "web:2", two))
			s.equal("replicas after a release", want.afterRelease, int(*s.waitImage("web", "web:2").Spec.Replicas))
		})
	}
	s.run("onUpdate spares a release's write, and leaves the rest to repair", func(s *scene) {
		app := s.deliverUnder(keepOf("note", `{path: [data.text], affect: onUpdate}`), note("note", "one"))
		requests := s.record()
		s.release(app, note("note", "two"))
		s.waitText("note", "two")
		writes := requests().Filter(changesTo("configmaps"))
		s.equal("writes", 2, len(writes))
		s.equal("the release kept the live text", true, containsAll(string(writes[0].Body), []string{`"text":"one"`}))
	})
	s.run("the whole object", func(s *scene) {
		app := s.deliverUnder(keepOf("note", `{path: ["*"]}`), note("note", "one"), note("other", "one"))
		s.setText("note", "theirs")
		theirs := read(s, s.configMap("note"))
		s.release(app, note("note", "two"), note("other", "two"))
		s.requireUntouched(theirs)
		s.equal("an object that no rule matches", "two", s.text("other"))

		s.delete(theirs)
		s.waitMessage(app, "note is missing")
		s.settle()
		s.equal("recreated", false, s.exists(theirs))
	})
	s.run("a step's object", func(s *scene) {
		app := inSteps(withPolicies(s.app("app"), keepOf("note", `{path: [data.text]}`)), s.stepApplying("write", configMap("note", `{text: one, more: one}`)))
		app.Spec.Components = []v1beta1.Component{}
		s.deliverApp(app)
		live := s.configMap("note")
		s.patch(live, `{"data":{"text":null,"more":"theirs"}}`)
		env.WaitFor(s, s.configMap("note"), "the other key to be repaired", func() bool { return read(s, s.configMap("note")).Data["more"] == "one" })
		s.equal("a kept key that was removed", "", s.text("note"))
	})
	s.run("a misspelt path", func(s *scene) {
		app := s.deliverUnder(keepOf("note", `{path: [data.txet]}`), note("note", "one"))
		s.setText("note", "theirs")
		s.waitMessage(app, "apply-once keeps data.txet, which neither")
		s.equal("text", "theirs", s.text("note"))
	})

	s.deliverUnder(keepOf("web", `{path: [metadata.labels]}`), web("web", "web:1"))
	s.patch(s.deployment("web"), `{"metadata":{"labels":{"app.oam.dev/component":"theirs"}}}`)
	requests := s.record()
	s.requireQuiet()
	s.requireNone("write for a kept field", requests().Filter(testenv.Request.IsWrite))
}
