package delivery_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func TestEdits(t *testing.T) {
	newScene(t).together(cases{
		"those that keep the meaning touch no object": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"))
			s.settle()
			requests := s.record()
			for _, path := range []string{"/spec/policies", "/spec/components/0/traits", "/spec/components/0/dependsOn"} {
				generation := app.Generation
				patch := fmt.Sprintf(`[{"op": "add", "path": %q, "value": []}]`, path)
				s.must(env.Client.Patch(s.Context(), app, client.RawPatch(types.JSONPatchType, []byte(patch))))
				s.equal("generation", generation+1, app.Generation)
				s.waitRunning(app)
				s.waitTracked(app)
			}
			s.settle()
			s.requireNone("write to an object", requests().Filter(writesTo("deployments", "services")))
			s.equal("revisions", []string{"app-v1"}, namesOf(s.revisions(app)))
			s.requireRecreated(s.service("web"))
		},
		"one that is undone while the manager is stopped touches no object": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"))
			deployment, service := read(s, s.deployment("web")), read(s, s.service("web"))
			s.whileStopped(func() {
				s.edit(app, web("web", "web:2"))
				s.edit(app, web("web", "web:1"))
			})
			s.waitRunning(app)
			s.waitTracked(app)
			s.settle()
			s.equal("observed generation", int64(3), app.Status.ObservedGeneration)
			s.requireUntouched(deployment, service)
			s.requireRecreated(service)
		},
		// Status still tells of the first run, although the second has changed objects.
		"one that is undone before its status is saved is rolled back": func(s *scene) {
			app := s.deliver("app", note("note", "one"))
			kept := read(s, s.configMap("note"))
			hold := s.proxy.Hold(s, func(r testenv.Request) bool { return r.Resource == "applications" && r.Subresource == "status" })
			s.edit(app, note("note", "two"), note("added", "two"))
			hold.WaitHits(s, 1)
			s.equal("texts", []string{"two", "two"}, []string{s.text("note"), s.text("added")})
			s.edit(app, note("note", "one"))
			hold.Lift()

			s.waitRunning(app)
			s.waitText("note", "one")
			env.WaitGone(s, s.configMap("added"))
			s.waitTracked(app)
			s.requireKept(kept)
			s.requireQuiet()
		},
		"those made while the manager is stopped are caught up, and so are deletions": func(s *scene) {
			edited, deleted := s.deliver("edited", note("edited", "one")), s.deliver("deleted", note("deleted", "one"))
			s.deliver("drifted", note("changed", "one"), note("missing", "one"))
			s.whileStopped(func() {
				s.edit(edited, note("edited", "two"))
				s.delete(deleted)
				s.setText("changed", "stray")
				s.delete(s.configMap("missing"))
			})
			s.waitText("edited", "two")
			s.waitRemoved(deleted)
			s.waitText("changed", "one")
			s.waitText("missing", "one")
		},
		"a dropped key is removed": func(s *scene) {
			with := func(data string) v1beta1.Component {
				return objects("settings", configMap("settings", data), secret("settings", "stringData: "+data))
			}
			app := s.deliver("app", with(`{kept: a, dropped: b}`))
			s.release(app, with(`{kept: a}`))
			s.equal("the ConfigMap", map[string]string{"kept": "a"}, read(s, s.configMap("settings")).Data)
			s.equal("the Secret", map[string][]byte{"kept": []byte("a")}, read(s, s.secret("settings")).Data)
		},
		"a render error fails the run before any component is applied": func(s *scene) {
			app := s.submit("app", note("first", "one"), after(web("web", "web:1", trait("scaler", `{replicas: many}`)), "first"))
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			s.requireNotReady(app, v1beta1.ReasonWorkflowFailed)
			s.waitMessage(app, "web", "scaler", "replicas")
			s.equal("objects", []string{}, s.owned(app))
			s.requireQuiet()
			s.remove(app)
		},
		"a cycle of dependencies fails the run at once": func(s *scene) {
			app := s.submit("app", after(note("hen", ""), "egg"), after(note("egg", ""), "hen"), note("free", "one"))
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			s.waitMessage(app, "cycle", "hen", "egg")
			s.equal("objects", []string{}, s.owned(app))
		},
		"two components of one name are refused": func(s *scene) {
			app := s.submit("app", note("twin", "one"), web("twin", "web:1"))
			s.waitMessage(app, "twin")
			s.settle()
			s.equal("Ready", corev1.ConditionFalse, ready(app).Status)
			s.equal("objects", []string{}, s.owned(app))
		},
	})
}

func TestAnInvalidEditLeavesWorkloadsAloneAndRepairGoesOn(t *testing.T) {
	s := newScene(t)
	for name, tc := range map[string]struct {
		edit    v1beta1.Component
		phase   v1beta1.Phase
		message string
	}{
		"a bad parameter":       {web("web", "web:2", trait("scaler", `{replicas: many}`)), v1beta1.PhaseWorkflowFailed, "replicas"},
		"an unknown definition": {web("web", "web:2", trait("scalar", `{}`)), v1beta1.PhaseRendering, "scalar"},
		"an unknown dependency": {after(web("web", "web:2"), "ghost"), v1beta1.PhaseWorkflowFailed, "ghost"},
		"a refused manifest":    {web("web", "web:2", trait("scaler", `{replicas: -1}`)), v1beta1.PhaseRunningWorkflow, "replicas"},
	} {
		s.run(name, func(s *scene) {
			app := s.deliver("app", web("web", "web:1"), note("dropped", "one"))
			deployment, dropped := read(s, s.deployment("web")), read(s, s.configMap("dropped"))
			s.edit(app, tc.edit)
			s.waitPhase(app, tc.phase)
			s.waitMessage(app, tc.message)
			s.equal("Ready", corev1.ConditionFalse, ready(app).Status)
			s.waitTracked(app)
			s.requireRecreated(s.service("web"))
			s.requireUntouched(deployment, dropped)
			s.requireRecreated(deployment)
			s.equal("the recreated image", "web:1", mainContainer(deployment).Image)

			s.release(app, web("web", "web:3"))
			s.equal("objects after the fix", []string{"Deployment/web", "Service/web"}, s.owned(app))
		})
	}
}
