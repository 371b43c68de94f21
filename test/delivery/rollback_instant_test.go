package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

const holdsText = "This holds until the next edit or restart."

// waitRolledBackNow waits until nothing is left to go back.
func (s *scene) waitRolledBackNow(app *v1beta1.Application) {
	s.Helper()
	s.waitStatus(app, "rolled back", func() bool { return strings.HasSuffix(rolledBack(app).Message, holdsText) })
}

func (s *scene) waitTextOn(m *member, name, want string) {
	s.Helper()
	testenv.Eventually(s, fmt.Sprintf("%s on %s to say %q", name, m.name, want), func() error {
		if object := s.configMap(name); !m.has(object) || object.Data["text"] != want {
			return fmt.Errorf("it has %v", object.Data)
		}
		return nil
	})
}

func TestRollbackNow(t *testing.T) {
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: one}]}}}}`
	newScene(t).together(cases{
		"after a release that succeeded, with no step and no change of the spec": func(s *scene) {
			const flow = `{steps: [{name: gate, type: suspend}, {name: all, type: deploy, properties: {policies: []}}]}`
			approve := func(app *v1beta1.Application) {
				s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
				s.resume(app)
				s.waitRunning(app)
			}
			app := s.submitFlow(flow, web("web", "one"), note("dropped", "one"), objects("key", secret("key", "stringData: {key: one}")))
			approve(app)
			s.edit(app, web("web", "two"), note("added", "two"), objects("key", secret("key", "stringData: {key: two, more: two}")))
			approve(app)
			s.window("freeze", freeze)
			s.mizzen("rollback", "app", "--now").exits(0).prints("rolled back to app-v1")
			s.waitImage("web", "one")
			env.WaitGone(s, s.configMap("added"))
			s.waitRolledBackNow(app)
			s.equal("what came back", "one", s.text("dropped"))
			s.equal("the Secret", map[string][]byte{"key": []byte("one")}, read(s, s.secret("key")).Data)
			s.equal("the generation", int64(2), app.Generation)
			s.mizzen("status", "app", "--wait").exits(1).prints("terminated.*Rolled back to app-v1 on request. " + holdsText)
			s.waitEvent(app, corev1.EventTypeWarning, "RolledBack", "rolled back to app-v1, at once")
			s.requireQuiet()
			s.requireRecreated(s.secret("key"))
			s.remove(app)
		},
		"in the middle of a run, from the recorded manifests": func(s *scene) {
			app := s.deliver("app", web("web", "one"), note("note", "one"))
			s.edit(app, web("web", "two"), note("added", "two"), after(note("note", "two"), "web"))
			s.waitImage("web", "two")
			s.waitText("added", "two")
			s.mizzen("rollback", "app", "--now").exits(0)
			s.waitImage("web", "one")
			env.WaitGone(s, s.configMap("added"))
			s.requireQuiet()
			s.equal("the trackers", 1, len(s.trackers(app)))

			s.mizzen("workflow", "restart", "app").exits(0)
			s.waitImage("web", "two")
			s.waitRunning(app)
			s.equal("the condition", corev1.ConditionStatus(""), rolledBack(app).Status)
		},
		"no Job runs, and the next edit ends it": func(s *scene) {
			app := s.submit("app", note("note", "one"), objects("migrate", job))
			s.endHook("migrate", true)
			s.waitRunning(app)
			s.expire("migrate")
			s.release(app, note("note", "two"))
			s.mizzen("rollback", "app", "--now").exits(0)
			s.waitText("note", "one")
			s.requireQuiet()
			s.equal("the Job is there", false, s.exists(s.hook("migrate")))
			s.release(app, note("note", "three"))
			s.equal("the text", "three", s.text("note"))

			// Revision 2 has succeeded too, and later than revision 1.
			s.mizzen("rollback", "app", "--now").exits(0).prints("rolled back to app-v1")
			s.waitText("note", "one")
		},
		"a new definition does not undo it": func(s *scene) {
			s.define("greeting", greeting("hello"))
			app := s.app("app", greet("one"))
			app.Annotations = map[string]string{oam.AnnotationAutoUpdate: "true"}
			s.deliverApp(app)
			s.release(app, greet("two"))
			s.mizzen("rollback", "app", "--now").exits(0)
			s.waitRolledBackNow(app)
			s.define("greeting", greeting("hi"))
			s.requireQuiet()
			s.equal("the revisions", 2, len(s.revisions(app)))
		},
		"under a publishVersion and apply-once": func(s *scene) {
			app := withPolicies(s.app("app", note("note", "one")), policyOf("apply-once", `{enable: true}`))
			app.Annotations = map[string]string{oam.AnnotationPublishVersion: "first"}
			s.deliverApp(app)
			env.Update(s, app, func() {
				app.Annotations[oam.AnnotationPublishVersion], app.Spec.Components = "second", []v1beta1.Component{note("note", "two"), note("added", "two")}
			})
			s.waitRunning(app)
			s.mizzen("rollback", "app", "--now").exits(0)
			s.waitText("note", "one")
			env.WaitGone(s, s.configMap("added"))
			s.edit(app, note("note", "unpublished"))
			s.waitRolledBackNow(app)
			s.setText("note", "drift")
			s.requireQuiet()
			s.equal("the text", "drift", s.text("note"))
			s.annotate(app, oam.AnnotationPublishVersion, "third")
			s.waitText("note", "unpublished")
		},
		"a Helm release goes back without its hooks": func(s *scene) {
			server := s.serveShop(map[string]string{"templates/undo.yaml": hookJob("undo", "pre-rollback", "")})
			app := s.deliver("app", shopRelease(server, "1.0.0", ""))
			s.release(app, shopRelease(server, "1.0.0", "values: {extra: false}"))
			s.mizzen("rollback", "app", "--now").exits(0)
			s.waitHelmHistory("1 superseded", "2 superseded", "3 deployed")
			s.waitRolledBackNow(app)
			s.requireQuiet()
			s.equal("its description", "Rollback to 1", s.helmGet().Info.Description)
			s.equal("the hook has run", false, s.exists(s.hook("undo")))
		},
		"what only a step can render stays": func(s *scene) {
			flow := func(app *v1beta1.Application, text string) {
				inSteps(app, stepDelivering("note"), s.stepApplying("extra", configMap("extra", "{text: "+text+"}")))
				app.Spec.Components = []v1beta1.Component{note("note", text)}
			}
			app := s.app("app")
			flow(app, "one")
			s.deliverApp(app)
			env.Update(s, app, func() { flow(app, "two") })
			s.waitRunning(app)
			s.mizzen("rollback", "app", "--now").exits(0)
			s.waitText("note", "one")
			s.waitMessage(app, "What only a step can render stays as it is")
			s.requireQuiet()
			s.requireRecreated(s.configMap("extra"))
		},
		"it completes a return to the good revision that waits for an approval": func(s *scene) {
			app := s.submitFlow(`{steps: [{name: gate, type: suspend}, {name: all, type: deploy, properties: {policies: []}}]}`, note("note", "one"))
			for _, next := range []string{"two", "one"} {
				s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
				s.resume(app)
				s.waitRunning(app)
				s.edit(app, note("note", next))
			}
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
			s.mizzen("rollback", "app", "--now").exits(0).prints("back to app-v1")
			s.waitText("note", "one")
			s.requireQuiet()
			s.equal("revision 1 is still good", true, read(s, s.revision("app-v1")).Status.Succeeded)
		},
		"a restart by annotation ends it": func(s *scene) {
			app := s.deliver("app", note("note", "one"))
			s.release(app, note("note", "two"))
			s.mizzen("rollback", "app", "--now").exits(0)
			s.waitText("note", "one")
			s.annotate(app, oam.AnnotationRestartWorkflow, "true")
			s.waitText("note", "two")
		},
		"a template sees the good revision's publishVersion": func(s *scene) {
			s.define("tagged", `output: {apiVersion: "v1", kind: "ConfigMap", data: text: context.publishVersion}`)
			app := s.app("app", component("note", "tagged", "{}"))
			app.Annotations = map[string]string{oam.AnnotationPublishVersion: "first"}
			s.deliverApp(app)
			s.annotate(app, oam.AnnotationPublishVersion, "second")
			s.waitText("note", "second")
			s.waitRunning(app)
			s.mizzen("rollback", "app", "--now").exits(0)
			s.waitText("note", "first")
		},
		"it is refused where there is nothing good": func(s *scene) {
			app := s.deliver("app", note("note", "one"))
			s.mizzen("rollback", "app", "--now").exits(1).complains("no other stored revision has succeeded")
			s.mizzen("rollback", "app", "--now", "--to-revision", "1").exits(1).complains("revision 1 is what runs now")
			s.release(app, note("note", "two"))
			s.mizzen("rollback", "app", "--now", "--cluster", "typo").exits(1).complains(`nothing on cluster "typo"; its clusters are: local`)
			s.mizzen("rollback", "app", "--cluster", "local").exits(1).complains("--now")
		},
	})
}

func TestRollbackNowOverClusters(t *testing.T) {
	for name, finishes := range map[string]bool{"after a run": true, "during a run": false} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, withMembers)
			staging, eu, us := s.join("staging", nil), s.join("eu", nil), s.join("us", nil)
			app := withWorkflow(withPolicies(s.app("app", note("note", "one")), topologyOf("staging", staging), topologyOf("production", eu, us)), `{steps: [
				{name: staging, type: deploy, properties: {policies: [staging]}}, {name: production, type: deploy, properties: {policies: [production]}},
				{name: verdict, type: suspend}]}`)
			app.Spec.Policies = append(app.Spec.Policies, policyOf("garbage-collect", `{rules: [{selector: {componentNames: [note]}, strategy: onAppDelete}]}`))
			s.create(app)
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
			s.resume(app)
			s.waitRunning(app)
			s.edit(app, note("note", "two"), note("added", "two"))
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
			if finishes {
				s.resume(app)
				s.waitRunning(app)
			}
			waitBack := func(m *member) {
				s.Helper()
				s.waitTextOn(m, "note", "one")
				m.WaitGone(s, s.configMap("added"))
			}

			s.mizzen("rollback", "app", "--now", "--cluster", eu.name).exits(0)
			waitBack(eu)
			s.waitRolledBackNow(app)
			s.requireQuiet()
			s.must(us.Client.Delete(s.Context(), s.configMap("added")))
			s.waitTextOn(us, "added", "two")
			s.waitTextOn(us, "note", "two")
			s.waitHealthyOn(app, 5)

			outage := staging.proxy.Drop(s, func(testenv.Request) bool { return true })
			staging.proxy.Disconnect(func(testenv.Request) bool { return true })
			s.mizzen("rollback", "app", "--now").exits(0)
			waitBack(us)
			s.waitMessage(app, "Still to go back: cluster "+staging.name)
			outage.Lift()
			waitBack(staging)
			s.waitRolledBackNow(app)
			s.requireQuiet()
			s.equal("the trackers, with the root one", 2, len(s.trackers(app)))
			s.remove(app)
		})
	}
}
