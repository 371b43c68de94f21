package delivery_test

import (
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

func TestRepair(t *testing.T) {
	newScene(t).together(cases{
		"a deleted object comes back without a resync": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"))
			s.requireRecreated(s.service("web"))
			s.waitEvent(app, corev1.EventTypeNormal, "Repaired", "Service", "web")
		},
		"it restores our fields, and spares others'": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"), note("note", "one"))
			s.settle()

			requests, live := s.record(), s.deployment("web")
			env.Update(s, live, func() {
				live.Labels["added"], live.Spec.MinReadySeconds = "by-hand", 7
				pod := &live.Spec.Template.Spec
				pod.Containers = append(pod.Containers, corev1.Container{Name: "injected", Image: "mesh:1"})
			})
			s.settle()
			s.requireNone("write for others' fields", requests().Filter(writesTo("deployments")))

			env.Update(s, live, func() { mainContainer(live).Image = "stray:1" })
			done := s.logLatency("repair")
			live = s.waitImage("web", "web:1")
			done()
			s.waitEvent(app, corev1.EventTypeNormal, "Repaired", "Deployment", "image")
			s.equal("others' fields", []any{"by-hand", int32(7), 2},
				[]any{live.Labels["added"], live.Spec.MinReadySeconds, len(live.Spec.Template.Spec.Containers)})

			s.patch(s.configMap("note"), `{"data":{"text":null}}`)
			s.waitText("note", "one")
		},
		"it goes on while a run waits": func(s *scene) {
			app := s.deliver("app", note("first", "one"), after(web("web", "web:1"), "first"), after(note("last", "one"), "web"))
			s.edit(app, note("first", "two"), after(web("web", "web:2"), "first"), after(note("last", "two"), "web"))
			s.waitImage("web", "web:2") // and never ready
			s.waitPhase(app, v1beta1.PhaseRunningWorkflow)

			s.requireRecreated(s.service("web"))
			s.requireRecreated(s.configMap("first"))
			s.equal("an object that the run has reached", "two", s.text("first"))
			s.requireRecreated(s.configMap("last"))
			s.equal("an object that it has not", "one", s.text("last"))
		},
		"it goes on after a run has failed": func(s *scene) {
			app := s.deliver("app", note("first", "one"), web("web", "web:1"), note("last", "one"))
			env.Update(s, app, func() {
				app.Spec.Components = []v1beta1.Component{note("first", "two"), web("web", "web:2"), note("last", "two")}
				withWorkflow(app, `steps:
- {name: first, type: apply-component, properties: {component: first}}
- {name: web, type: apply-component, timeout: 2s, properties: {component: web}}
- {name: last, type: apply-component, properties: {component: last}}`)
			})
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)

			s.requireRecreated(s.service("web"))
			s.requireRecreated(s.configMap("first"))
			s.equal("an object that the run reached", "two", s.text("first"))
			s.requireRecreated(s.configMap("last"))
			s.equal("an object that it did not", "one", s.text("last"))
		},
		"it backs off from a controller that keeps undoing it": func(s *scene) {
			app := s.deliver("app", note("contested", "ours"), note("other", "ours"))
			stateKeep := func() v1beta1.Condition { return app.Status.Conditions.Get(v1beta1.ConditionStateKeep) }

			// Each repair after the fifth waits longer, so even a slow test catches up with the delay.
			repairs := -1
			for stateKeep().Status != corev1.ConditionFalse {
				repairs++
				if repairs > 12 {
					s.Fatalf("%d repairs were made at once", repairs)
				}
				s.setText("contested", "theirs")
				env.WaitFor(s, app, "a repair or StateKeep=False", func() bool {
					return stateKeep().Status == corev1.ConditionFalse || s.text("contested") == "ours"
				})
			}
			if repairs < 5 {
				s.Errorf("it backed off after %d repairs, want 5 first", repairs)
			}
			if !containsAll(stateKeep().Message, []string{"contested", "text"}) {
				s.Errorf("StateKeep is %+v, want the object and the field named", stateKeep())
			}

			s.setText("other", "theirs")
			s.waitText("other", "ours")
			s.waitText("contested", "ours") // backing off is not giving up
		},
		"one that fails is reported and retried": func(s *scene) {
			app := s.deliver("app", note("note", "one"))
			refusal := s.proxy.Fail(s, http.StatusForbidden, writesTo("configmaps"))
			s.setText("note", "stray")
			s.waitStatus(app, "StateKeep=False", func() bool {
				return app.Status.Conditions.Get(v1beta1.ConditionStateKeep).Status == corev1.ConditionFalse
			})
			s.waitEvent(app, corev1.EventTypeWarning, "FailedStateKeep")
			refusal.Lift()
			s.waitText("note", "one")
		},
	})
}

func TestRepairOnTimerWaitsForTheResync(t *testing.T) {
	s := newScene(t, "--repair-on-timer")
	app := s.deliver("app", note("note", "one"), web("web", "web:1"))
	s.settle()
	s.setText("note", "stray")
	env.SetDeploymentReady(s, s.namespace, "web", false)
	s.waitPhase(app, v1beta1.PhaseUnhealthy) // health still follows the watch
	s.settle()
	s.equal("the text before the resync", "stray", s.text("note"))

	s.stop()
	s.start("--repair-on-timer", "--application-re-sync-period=1s")
	s.waitText("note", "one")
	s.requireRecreated(s.configMap("note"))
}

func TestReconcileIntervalSetsOneApplicationsResync(t *testing.T) {
	s := newScene(t, "--repair-on-timer")
	for name, interval := range map[string]string{"valid": "10s", "short": "1s", "garbled": "soon"} {
		app := s.app(name, note(name, "one"))
		app.Annotations[oam.AnnotationReconcileInterval] = interval
		s.deliverApp(app)
	}
	s.settle()
	for _, name := range []string{"short", "garbled", "valid"} {
		s.setText(name, "stray")
	}
	s.waitText("valid", "one")
	s.settle()
	s.equal("texts under ignored intervals", []string{"stray", "stray"}, []string{s.text("short"), s.text("garbled")})
}

func TestApplyOnceRepairsNothingButStillReleases(t *testing.T) {
	s := newScene(t, "--feature-gates=ApplyOnce=true")
	app := s.deliver("app", note("changed", "one"), note("missing", "one"))
	s.setText("changed", "stray")
	s.delete(s.configMap("missing"))
	s.settle()
	s.restart()
	s.settle()
	s.equal("the changed text", "stray", s.text("changed"))
	s.equal("objects", []string{"ConfigMap/changed"}, s.owned(app))

	s.release(app, note("changed", "two"), note("missing", "two"))
	s.equal("texts after a release", []string{"two", "two"}, []string{s.text("changed"), s.text("missing")})
}

func TestAKindThatMayNotBeWatchedFallsBackToTheResync(t *testing.T) {
	s := newScene(t, "--application-re-sync-period=1s")
	s.proxy.Fail(s, http.StatusForbidden, watchesOf("deployments"))
	app := s.deliver("app", web("web", "web:1"))
	env.SetDeploymentReady(s, s.namespace, "web", false)
	s.waitPhase(app, v1beta1.PhaseUnhealthy)
	s.requireRecreated(s.deployment("web"))
	s.waitRunning(app)
	s.remove(app)
}
