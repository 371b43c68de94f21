package delivery_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/audit"
	"mizzen.dev/mizzen/test/testenv"
)

// window creates a DeliveryWindow for the scene's namespace, from fields in flow style, and waits until the manager has it.
func (s *scene) window(name, fields string) *extensions.DeliveryWindow {
	s.Helper()
	w := &extensions.DeliveryWindow{ObjectMeta: metav1.ObjectMeta{Name: name + "-" + s.namespace, Labels: map[string]string{labelScene: s.id}}}
	s.must(yamlInto(fmt.Sprintf(`{%s, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}`, fields, s.namespace), &w.Spec))
	s.create(w)
	s.Cleanup(func() { s.must(client.IgnoreNotFound(env.Client.Delete(context.Background(), w))) })
	s.manager.WaitLog(s, `window="`+w.Name+`"`)
	return w
}

const (
	freeze   = `type: Deny, until: "2100-01-01T00:00:00Z"`
	heldText = "holds the release on cluster local until 2100-01-01T00:00:00Z"
)

// endSoon lets the window end by the clock, a moment after the manager has seen the edit.
func (s *scene) endSoon(w *extensions.DeliveryWindow) {
	s.Helper()
	s.patch(w, fmt.Sprintf(`{"spec":{"until":%q}}`, time.Now().Add(2*time.Second).Format(time.RFC3339)))
}

func (s *scene) waitClosed(app *v1beta1.Application, texts ...string) {
	s.Helper()
	s.waitStatus(app, fmt.Sprint("held, with ", texts), func() bool {
		closed := app.Status.Conditions.Get(v1beta1.ConditionWindowClosed)
		return closed.Status == corev1.ConditionTrue && containsAll(closed.Message, texts)
	})
}

func TestWindows(t *testing.T) {
	newScene(t).together(cases{
		"a release waits, while repair and health go on": func(s *scene) {
			app := s.deliver("app", web("web", "one"), note("note", "one"), note("old", "one"))
			w := s.window("freeze", freeze)
			s.edit(app, web("web", "two"), note("note", "two"))
			s.waitClosed(app, w.Name, heldText)
			s.waitEvent(app, corev1.EventTypeNormal, "WindowClosed", w.Name)
			s.mizzen("status", "app").exits(0).prints(`progressing.*`+heldText, `Windows\n.*`+w.Name+`.*closed`)
			s.setText("note", "drift")
			s.waitText("note", "one")
			env.SetDeploymentReady(s, s.namespace, "web", false)
			s.waitMessage(app, `component "web" of revision app-v1 is not healthy`)
			s.requireQuiet()
			s.waitImage("web", "one")

			s.endSoon(w)
			s.waitRunning(app)
			s.equal("what is there", []string{"ConfigMap/note", "Deployment/web"}, slices.DeleteFunc(s.owned(app), func(name string) bool { return name == "Service/web" }))
			s.equal("the condition", corev1.ConditionStatus(""), app.Status.Conditions.Get(v1beta1.ConditionWindowClosed).Status)
		},
		"a run that was approved earlier waits too": func(s *scene) {
			app := s.submitFlow(`{steps: [{name: gate, type: suspend}, {name: all, type: deploy, properties: {policies: []}}]}`, note("note", "one"))
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
			w := s.window("freeze", freeze)
			s.resume(app)
			s.waitClosed(app, heldText)
			s.equal("the objects", 0, len(s.owned(app)))
			s.delete(w)
			s.waitRunning(app)
		},
		"a step that has written ends, and then pruning waits": func(s *scene) {
			app := s.deliverApp(withWorkflow(s.app("app", web("web", "one"), note("old", "one")), `{steps: [{name: all, type: deploy, properties: {policies: []}}]}`))
			s.edit(app, web("web", "two"))
			s.waitImage("web", "two")
			w := s.window("freeze", freeze)
			env.SetDeploymentReady(s, s.namespace, "web", true)
			s.waitPhase(app, v1beta1.PhaseRunning)
			s.waitClosed(app, heldText)
			s.requireQuiet()
			read(s, s.configMap("old"))
			s.delete(w)
			s.waitRunning(app)
			s.equal("the old object is there", false, s.exists(s.configMap("old")))
		},
		"the deletion of a step waits, and that of the Application does not": func(s *scene) {
			app := s.deliver("app", note("note", "one"))
			s.create(s.configMap("target"))
			s.window("freeze", freeze)
			env.Update(s, app, func() { inSteps(app, s.stepDeleting("ConfigMap", "target")) })
			s.waitClosed(app, heldText)
			read(s, s.configMap("target"))
			s.remove(app)
		},
		"a Helm release does not begin": func(s *scene) {
			w := s.window("freeze", freeze)
			app := s.submit("app", shopRelease(s.serveShop(nil), "1.0.0", ""))
			s.waitClosed(app, heldText)
			s.equal("its records", 0, len(s.helmHistory()))
			s.delete(w)
			s.waitRunning(app)
		},
		"one that has made its writes comes to its end": func(s *scene) {
			app := s.submit("app", shopRelease(s.serveShop(map[string]string{"templates/web.yaml": deployment("web", "containers: [{name: web, image: web}]")}), "1.0.0", "options: {wait: true}"))
			s.waitImage("web", "web")
			s.window("freeze", freeze)
			s.makeAvailable("web")
			s.waitHelmHistory("1 deployed")
			s.waitRunning(app)
		},
		"a rollback goes on": func(s *scene) {
			app := s.deliver("app", note("note", "one"))
			s.release(app, note("note", "two"), note("added", "two"))
			s.window("freeze", freeze)
			s.mizzen("rollback", "app").exits(0)
			s.waitText("note", "one")
			env.WaitGone(s, s.configMap("added"))
		},
		"only what it selects is held": func(s *scene) {
			s.window("others", freeze+`, applicationSelector: {matchLabels: {tier: other}}`)
			s.window("members", freeze+`, clusterSelector: {matchLabels: {env: prod}}`)
			s.window("always", `type: Allow, schedule: "0 0 * * *", duration: 24h, timeZone: Asia/Kathmandu`)
			s.deliver("app", note("note", "one"))
		},
		"an invalid one is closed, and says why": func(s *scene) {
			s.window("typo", `type: Allow, schedule: "0 0 * * *", duration: 24h, timeZone: Berlin`)
			app := s.submit("app", note("note", "one"))
			s.waitClosed(app, "it is invalid: spec.timeZone")
			s.waitEvent(app, corev1.EventTypeWarning, "WindowClosed", "IANA")
		},
		"an override needs admission": func(s *scene) {
			w := s.window("freeze", freeze)
			app := s.submit("app", note("note", "one"))
			s.waitClosed(app, heldText)
			s.mizzen("override", "app", "--reason", "incident").exits(1).complains("admission webhook is off")
			claim, err := audit.Override{Windows: []string{w.Name}, Reason: "forged"}.Claim(time.Now())
			s.must(err)
			claim.Generation = app.Generation
			forged := audit.Log{}.With(audit.Act{Claim: claim.Stamp("root", time.Now()), Verified: true})
			s.annotate(app, oam.AnnotationAudit, forged.Annotation())
			env.UpdateStatus(s, app, func() { audit.Entry.Set(&app.Status, forged) })
			s.waitEvent(app, corev1.EventTypeWarning, "Overrode", "root (unverified)")
			s.waitClosed(app, heldText)
			s.equal("the objects", 0, len(s.owned(app)))
		},
	})
}

func TestWaitingForAWindowUsesNoDeadline(t *testing.T) {
	s := newScene(t)
	w := s.window("freeze", freeze)
	const limit = "10s"
	app := withWorkflow(withPolicies(s.app("app", note("note", "one")), policyOf("release", `{deadline: `+limit+`}`)),
		`{steps: [{name: note, type: apply-component, timeout: `+limit+`, properties: {component: note}}]}`)
	s.create(app)
	s.waitClosed(app, heldText)
	testenv.Eventually(s, "the wait to be counted", func() error { return atLeast(s.manager.Metrics(s).Sum("mizzen_applications_waiting"), 1) })
	// This run starts later and has a longer limit, so its end shows that the others have passed.
	clock := withWorkflow(s.app("clock", note("clock", "")), `{steps: [{name: gate, type: suspend, timeout: 12s}]}`)
	s.create(clock)
	s.waitPhase(clock, v1beta1.PhaseWorkflowFailed)
	s.restart()
	s.delete(w)
	s.waitRunning(app)
}

func TestAWindowHoldsEachClusterByItself(t *testing.T) {
	s := newScene(t, withMembers)
	staging, production := s.join("staging", nil), s.join("production", map[string]string{"env": "prod"})
	app := s.deliverApp(withPolicies(s.app("app", note("note", "one")), topologyOf("all", production, staging)))
	s.window("freeze", freeze+`, clusterSelector: {matchLabels: {env: prod}}`)
	s.edit(app, note("note", "two"))
	s.waitClosed(app, "on cluster "+production.name)
	s.waitTextOn(staging, "note", "two")
	s.waitTextOn(production, "note", "one")
	s.patch(production.secret, `{"metadata":{"labels":{"env":"test"}}}`)
	s.waitRunning(app)
	s.waitTextOn(production, "note", "two")
}
