package delivery_test

import (
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestCLIWorkflow(t *testing.T) {
	s := newScene(t)
	s.run("suspend, resume, terminate and restart", func(s *scene) {
		app := s.submit("app", note("first", ""), after(web("web", "web:1"), "first"), after(note("last", ""), "web"))
		s.waitStep(app, "web", v1beta1.StepRunning)
		first := stepOf(app, "first").ID

		s.mizzen("workflow", "suspend", "app").exits(0).prints(`^application.core.oam.dev/app suspended$`)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.mizzen("workflow", "suspend", "app").exits(0).prints(`unchanged$`)
		s.mizzen("workflow", "resume", "app", "--step", "first").exits(1).complains(`step "first" is succeeded`)
		s.mizzen("workflow", "resume", "app", "--step", "web").exits(0)
		s.waitPhase(app, v1beta1.PhaseRunningWorkflow)

		s.mizzen("workflow", "terminate", "app").exits(0)
		s.mizzen("status", "app", "--wait").exits(1).prints(`web \(apply-component\): failed \(Terminate\)`, `last \(apply-component\): skipped`)
		s.mizzen("workflow", "resume", "app").exits(1).complains("already ended as terminated")

		s.mizzen("workflow", "restart", "app", "--step", "web").exits(0).complains("run again: web, last$")
		s.waitRunning(app)
		s.equal("the step before the restart", first, stepOf(app, "first").ID)
		s.equal("objects", []string{"ConfigMap/first", "ConfigMap/last", "Deployment/web", "Service/web"}, s.owned(app))
		s.mizzen("history", "app").exits(0).prints(`^1 \(current\) +<none> +succeeded`)

		deployment := read(s, s.deployment("web"))
		s.mizzen("workflow", "restart", "app").exits(0)
		s.mizzen("status", "app", "--wait").exits(0)
		if stepOf(read(s, app), "first").ID == first {
			s.Error("the first step has not run again")
		}
		s.requireUntouched(deployment)
	})
	s.run("an edit that loses a race is made again on what won", func(s *scene) {
		app := s.submit("app", web("web", "web:1"), web("other", "web:1"))
		s.waitStep(app, "web", v1beta1.StepRunning)
		proxy := testenv.NewProxy(s, env.Config)
		hold := proxy.Hold(s, testenv.Request.IsWrite)
		suspending := s.mizzenAs(proxy.Config, "workflow", "suspend", "app")
		hold.WaitHits(s, 1)
		env.SetDeploymentReady(s, s.namespace, "other", true)
		s.waitStep(app, "other", v1beta1.StepSucceeded)
		hold.Lift()
		suspending.exits(0)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.equal("the step that had ended meanwhile", v1beta1.StepSucceeded, stepOf(app, "other").Phase)
	})
	s.run("approvals are given one by one", func(s *scene) {
		app := withWorkflow(s.app("app", note("note", "")), `{steps: [
			{name: approvals, type: step-group, subSteps: [{name: eu, type: suspend}, {name: us, type: suspend}]},
			{name: apply, type: apply-component, properties: {component: note}}]}`)
		s.create(app)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.mizzen("status", "app").exits(0).prints(`: suspended - step "eu" has suspended the workflow`, `apply \(apply-component\): not reached`)
		s.mizzen("workflow", "resume", "app", "--step", "eu").exits(0)
		s.waitStep(app, "eu", v1beta1.StepSucceeded)
		s.equal("the other approval", v1beta1.StepSuspending, stepOf(app, "us").Phase)
		s.mizzen("workflow", "resume", "app").exits(0)
		s.mizzen("status", "app", "--wait").exits(0)
	})
	s.run("a step runs again with new outputs, and with new time", func(s *scene) {
		s.create(s.configMap("source"))
		s.setText("source", "old")
		app := withPolicies(withWorkflow(s.app("app", web("web", "web:0")), `{steps: [
			{name: kept, type: read-object, properties: {apiVersion: v1, kind: ConfigMap, name: source, namespace: `+s.namespace+`},
			 outputs: [{name: before, valueFrom: output.value.data.text}]},
			{name: read, type: read-object, properties: {apiVersion: v1, kind: ConfigMap, name: source, namespace: `+s.namespace+`},
			 outputs: [{name: tag, valueFrom: output.value.data.text}]},
			{name: apply, type: apply-component, properties: {component: web}, inputs: [{from: tag, parameterKey: image}, {from: before, parameterKey: labels.before}]}]}`),
			policyOf("release", `{deadline: 8s}`))
		s.create(app)
		s.waitImage("web", "old")
		s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
		s.setText("source", "new")
		s.mizzen("workflow", "restart", "app", "--step", "read").exits(0)
		s.equal("what an earlier step gave", "old", s.waitImage("web", "new").Spec.Template.Labels["before"])
		s.waitRunning(app)
	})
}

func TestCLIDoesNotSteerARunThatIsAboutToBeReplaced(t *testing.T) {
	s := newScene(t)
	app := s.submit("app", web("web", "web:1"))
	s.waitStep(app, "web", v1beta1.StepRunning)
	s.stop()
	s.edit(app, web("web", "web:2"))
	s.mizzen("workflow", "terminate", "app").exits(1).complains("has not taken up generation 2")
	s.requireUntouched(app)
}

// publishEdit replaces the components and, if there is one, the publishVersion.
func (s *scene) publishEdit(app *v1beta1.Application, version string, components ...v1beta1.Component) {
	s.Helper()
	env.Update(s, app, func() {
		app.Spec.Components = components
		if version != "" {
			metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationPublishVersion, version)
		}
	})
}

func TestCLIRollback(t *testing.T) {
	s := newScene(t)
	for name, versions := range map[string][3]string{"plain": {}, "with publishVersion": {"a", "b", "c"}} {
		s.run(name, func(s *scene) {
			s.define("greeting", greeting("hello"))
			app := s.app("app", greet("you"), objects("key", secret("key", `stringData: {key: old}`)))
			if versions[0] != "" {
				app.Annotations[oam.AnnotationPublishVersion] = versions[0]
			}
			s.deliverApp(app)
			s.mizzen("rollback", "app").exits(1).complains("no other stored revision has succeeded")
			card := read(s, s.configMap("card"))

			s.define("greeting", greeting("welcome"))
			s.settle()
			s.publishEdit(app, versions[1], greet("me"), note("added", ""))
			s.waitText("card", "welcome me")
			s.mizzen("status", "app", "--wait").exits(0)
			s.publishEdit(app, versions[2], greet("all"), web("web", "web:typo"))
			s.waitStep(app, "web", v1beta1.StepRunning)
			s.mizzen("history", "app").exits(0).prints(`^1 .* succeeded `,
				`^2 .* succeeded .* changed card, added added, removed key, ComponentDefinition greeting$`, `^3 \(current\) .* executing `)

			s.mizzen("rollback", "app").exits(0).prints(`rolled back to revision 2$`)
			s.mizzen("status", "app", "--wait").exits(0).prints(`Revision app-v2`)
			s.equal("the text", "welcome me", s.text("card"))
			s.equal("objects", []string{"ConfigMap/added", "ConfigMap/card"}, s.owned(app))

			s.mizzen("rollback", "app", "--to-revision", "9").exits(1).complains("no revision 9; stored are: 1, 2, 3")
			s.mizzen("rollback", "app", "--to-revision", "1").exits(0)
			s.mizzen("status", "app", "--wait").exits(0).prints(`Revision app-v1.*: behind`)
			s.equal("the text, by the revision's own definition", "hello you", s.text("card"))
			s.equal("the Secret", "old", string(read(s, s.secret("key")).Data["key"]))
			s.equal("publishVersion", versions[0], read(s, app).Annotations[oam.AnnotationPublishVersion])
			s.equal("labels", map[string]string{labelScene: s.id}, app.Labels)
			s.equal("revisions", []string{"app-v1", "app-v2", "app-v3"}, namesOf(s.revisions(app)))
			s.equal("the tracker that vela-core would keep", "app-v1", s.waitTracked(app).Labels[oam.LabelAppRevision])
			s.requireKept(card)
			s.mizzen("rollback", "app", "--to-revision", "1").exits(0).prints("already has revision 1")
		})
	}
	s.run("an edit that gave no revision is undone", func(s *scene) {
		app := s.deliver("app", note("note", "one"))
		s.release(app, note("note", "two"))
		kept := read(s, s.configMap("note"))
		s.edit(app, component("note", "nonsense", `{}`))
		s.waitMessage(app, "not found")
		s.mizzen("rollback", "app").exits(0).prints("revision 2$").complains("edits that are in no revision")
		s.mizzen("status", "app", "--wait").exits(0)
		s.requireUntouched(kept)
	})
	s.run("to before there was a publishVersion", func(s *scene) {
		app := s.deliver("app", note("note", "one"))
		s.publishEdit(app, "a", note("note", "two"))
		s.waitRunning(app)
		s.mizzen("rollback", "app").exits(0).complains(`publishVersion "a" is removed`)
		s.mizzen("status", "app", "--wait").exits(0)
		s.equal("the text", "one", s.text("note"))
	})
	s.run("autoUpdate would undo a rollback of definitions", func(s *scene) {
		s.define("greeting", greeting("hello"))
		app := s.app("app", greet("you"))
		app.Annotations[oam.AnnotationAutoUpdate] = "true"
		s.deliverApp(app)
		s.define("greeting", greeting("welcome"))
		s.mizzen("status", "app", "--wait").exits(0)
		s.mizzen("rollback", "app").exits(1).complains("differs only in ComponentDefinition greeting")
	})
	s.run("a failure halfway does not leave the Application paused", func(s *scene) {
		app := s.deliver("app", note("note", "one"))
		s.release(app, note("note", "two"))
		proxy := testenv.NewProxy(s, env.Config)
		proxy.Fail(s, http.StatusForbidden, func(r testenv.Request) bool { return r.Subresource == "status" })
		s.mizzenAs(proxy.Config, "rollback", "app").exits(1).complains("the spec is put back")
		s.waitText("note", "one")
	})
}
