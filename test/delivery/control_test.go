package delivery_test

import (
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestAFrozenApplicationIsLeftAlone(t *testing.T) {
	s := newScene(t)
	for name, tc := range map[string]struct{ freeze, thaw string }{
		"the pause label": {
			`{"metadata":{"labels":{"controller.core.oam.dev/pause":"true"}}}`,
			`{"metadata":{"labels":{"controller.core.oam.dev/pause":"false"}}}`,
		},
		"another controller version": {
			`{"metadata":{"annotations":{"app.oam.dev/controller-version-require":"Disabled"}}}`,
			`{"metadata":{"annotations":{"app.oam.dev/controller-version-require":null}}}`,
		},
	} {
		s.run(name, func(s *scene) {
			app := s.deliver("app", note("note", "one"))
			whileFrozen := func(do func()) {
				s.patch(app, tc.freeze)
				s.settle()
				requests := s.record()
				do()
				s.settle()
				s.requireNone("write while frozen", requests().Filter(testenv.Request.IsWrite))
				s.patch(app, tc.thaw)
			}
			whileFrozen(func() { s.setText("note", "stray") })
			s.waitText("note", "one")
			whileFrozen(func() { s.edit(app, note("note", "two")) })
			s.waitText("note", "two")
			whileFrozen(func() { s.delete(app) })
			s.waitRemoved(app)
		})
	}
}

func TestControlsOfARun(t *testing.T) {
	newScene(t).together(cases{
		"an Application that requires this version is served": func(s *scene) {
			app := s.deliver("app", note("note", "one"))
			version := app.Annotations[oam.AnnotationKubeVelaVersion]
			if version == "" {
				s.Fatalf("the controller has not stamped its version: %v", app.Annotations)
			}
			s.annotate(app, oam.AnnotationControllerVersion, version)
			s.release(app, note("note", "two"))
		},
		"removing the run from status starts a new one": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"))
			deployment, step := read(s, s.deployment("web")), app.Status.Workflow.Steps[0].ID
			env.UpdateStatus(s, app, func() { app.Status.Workflow = nil })
			s.waitStatus(app, "a new run to end", func() bool { return app.Status.Workflow != nil && app.Status.Workflow.Finished })
			if app.Status.Workflow.Steps[0].ID == step {
				s.Errorf("the step still has the ID %s", step)
			}
			s.requireUntouched(deployment)
		},
	})
}

func TestStatusIsNotOverwrittenFromAStaleCopy(t *testing.T) {
	s := newScene(t)
	suspend := func(s *scene, app *v1beta1.Application, on bool) {
		env.UpdateStatus(s, app, func() { app.Status.Workflow.Suspend = on })
	}
	for name, race := range map[string]func(*scene, *v1beta1.Application){
		"a write in flight": func(s *scene, app *v1beta1.Application) {
			hold := s.proxy.Hold(s, func(r testenv.Request) bool { return r.Subresource == "status" && r.Name == app.Name })
			env.SetDeploymentReady(s, s.namespace, "web", true)
			hold.WaitHits(s, 1)
			suspend(s, app, true)
			hold.Lift()
		},
		"a stale cache": func(s *scene, app *v1beta1.Application) {
			stale := s.proxy.Stall(s, watchesOf("applications"))
			suspend(s, app, true)
			requests := s.record()
			env.SetDeploymentReady(s, s.namespace, "web", true)
			testenv.Eventually(s, "the manager to turn to the Application", func() error {
				return atLeast(float64(len(requests().Filter(to("applications"), func(r testenv.Request) bool { return r.Code != 0 }))), 1)
			})
			stale.Lift()
		},
	} {
		s.run(name, func(s *scene) {
			app := s.submit("app", web("web", "web:1"))
			s.waitPhase(app, v1beta1.PhaseRunningWorkflow)
			s.settle()
			race(s, app)
			s.settle()
			s.equal("suspend", true, read(s, app).Status.Workflow.Suspend)
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)

			suspend(s, app, false)
			s.waitRunning(app)
		})
	}
}
