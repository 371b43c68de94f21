package delivery_test

import (
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// backup is an Application and what the controller keeps for it, as Velero restores them.
type backup struct {
	app                          *v1beta1.Application
	revisions, trackers, secrets []client.Object
}

// lose backs the Application up, and removes it and its records while no controller runs. Its objects stay.
func (s *scene) lose(app *v1beta1.Application) (b backup) {
	s.Helper()
	s.settle()
	take := func(object client.Object) client.Object {
		saved := object.DeepCopyObject().(client.Object)
		s.forceDelete(object)
		env.WaitGone(s, object)
		saved.SetUID("")
		saved.SetResourceVersion("")
		saved.SetGeneration(0)
		saved.SetCreationTimestamp(metav1.Time{})
		saved.SetOwnerReferences(nil)
		saved.SetManagedFields(nil)
		return saved
	}
	s.whileStopped(func() {
		var configMaps corev1.ConfigMapList
		s.must(env.Client.List(s.Context(), &configMaps, client.InNamespace(s.namespace)))
		for _, configMap := range configMaps.Items {
			if len(configMap.OwnerReferences) > 0 {
				b.secrets = append(b.secrets, take(&configMap))
			}
		}
		for _, secret := range s.secretsHere() {
			if len(secret.OwnerReferences) > 0 {
				b.secrets = append(b.secrets, take(&secret))
			}
		}
		for _, stored := range s.revisions(app) {
			b.revisions = append(b.revisions, take(&stored))
		}
		for _, stored := range s.trackers(app) {
			b.trackers = append(b.trackers, take(&stored))
		}
		b.app = take(read(s, app)).(*v1beta1.Application)
	})
	return b
}

// restore creates the objects in Velero's order. The server drops their status.
func (s *scene) restore(b backup) *v1beta1.Application {
	s.Helper()
	for _, object := range slices.Concat(b.secrets, b.revisions, []client.Object{b.app}, b.trackers) {
		s.create(object)
	}
	return s.waitRestored(b.app)
}

func (s *scene) waitRestored(app *v1beta1.Application) *v1beta1.Application {
	s.Helper()
	s.waitStatus(app, "the restore", func() bool {
		return app.Status.Conditions.Get(v1beta1.ConditionRestored).Status == corev1.ConditionTrue && app.Status.Phase != v1beta1.PhaseStarting
	})
	return app
}

func TestARestoreReleasesNothing(t *testing.T) {
	all := cases{
		"a held edit stays held, and history and repair go on": func(s *scene) {
			app := s.deliverApp(withPolicies(s.app("app", note("main", "1"), note("lasting", "1")), ruleFor("garbage-collect", "lasting", "strategy: onAppDelete")))
			s.release(app, note("main", "2"))
			env.Update(s, app, func() {
				app.Spec.Components = []v1beta1.Component{note("main", "3"), note("other", "3")}
				metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationPublishVersion, "three")
			})
			s.waitRunning(app)
			s.edit(app, note("main", "held"))
			s.waitRunning(app)
			main, other := read(s, s.configMap("main")), read(s, s.configMap("other"))

			b := s.lose(app)
			s.create(b.app)
			s.waitMessage(b.app, "waits for its revisions and trackers")
			for _, object := range slices.Concat(b.trackers, b.revisions) {
				s.create(object)
			}
			s.equal("the wait", corev1.ConditionFalse, read(s, b.app).Status.Conditions.Get(v1beta1.ConditionRestored).Status)
			app = s.waitRestored(b.app)
			s.waitRunning(app)
			s.equal("the revision", "app-v3", app.Status.LatestRevision.Name)
			s.equal("the held edit", corev1.ConditionTrue, app.Status.Conditions.Get(v1beta1.ConditionSpecHeld).Status)
			s.requireUntouched(main, other)
			s.requireRecreated(other)
			s.requireRecreated(s.configMap("lasting"))
			s.mizzen("rollback", "app").exits(0).prints(`revision 2$`)
			s.waitText("main", "2")
			env.WaitGone(s, other)
		},
		"no finished step runs again, and no definition is taken anew": func(s *scene) {
			counter := s.hitCounter()
			s.stepType("call", "import \"vela/http\"\n"+counter.post("call"))
			s.define("greeting", greeting("hello"))
			app := s.submitFlow(`steps: [{name: call, type: call}, {name: approve, type: suspend}, `+stepDelivering("card")+`]`, greet("you"))
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
			s.resume(app)
			s.waitRunning(app)
			s.define("greeting", greeting("bye"))
			card := read(s, s.configMap("card"))

			app = s.restore(s.lose(app))
			s.waitRunning(app)
			s.equal("calls", int64(1), counter.hits.Load())
			s.equal("revisions", []string{"app-v1"}, namesOf(s.revisions(app)))
			s.requireUntouched(card)
			s.waitTracked(app)
			s.remove(app)
			s.equal("what is left", false, s.exists(card))
		},
		"a suspended run goes on with its variables, on a hub without its objects": func(s *scene) {
			counter := s.hitCounter()
			s.stepType("call", "import \"vela/http\"\n"+counter.post("call"))
			s.createAll(secret("token", `stringData: {token: hush}`))
			app := s.deliver("app", note("main", "1"))
			env.Update(s, app, func() {
				app.Spec.Components = []v1beta1.Component{note("main", "2")}
				withWorkflow(app, `
steps:
- {name: call, type: call, outputs: [{name: ticket, valueFrom: call.$returns.body}]}
- {name: read, type: read-object, properties: {apiVersion: v1, kind: Secret, name: token, namespace: `+s.namespace+`}, outputs: [{name: token, valueFrom: output.$returns.value.data.token}]}
- {name: approve, type: suspend}
- `+stepDelivering("main")+`
- name: save
  type: apply-object
  properties: {value: {apiVersion: v1, kind: ConfigMap, metadata: {name: saved, namespace: `+s.namespace+`}}}
  inputs: [{from: ticket, parameterKey: value.data.text}, {from: token, parameterKey: value.data.token}]`)
			})
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)

			b := s.lose(app)
			s.delete(s.configMap("main"))
			app = s.restore(b)
			s.waitText("main", "1")
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
			s.resume(app)
			s.waitRunning(app)
			s.equal("the variables", map[string]string{"text": "1", "token": "aHVzaA=="}, read(s, s.configMap("saved")).Data)
			s.equal("the release", "2", s.text("main"))
			s.equal("calls", int64(1), counter.hits.Load())
		},
		"a tracker that arrives late prunes nothing of a release that is not healthy": func(s *scene) {
			app := s.deliver("app", note("dropped", "1"))
			s.edit(app, web("web", "web:typo"))
			s.waitImage("web", "web:typo")
			dropped := read(s, s.configMap("dropped"))

			b := s.lose(app)
			late := b.trackers[0]
			b.trackers = b.trackers[1:]
			delete(b.trackers[0].GetAnnotations(), "mizzen.dev/record") // as in the run's first minute
			app = s.restore(b)
			s.create(late)
			s.waitPhase(app, v1beta1.PhaseRunningWorkflow)
			s.settle()
			s.requireUntouched(dropped)
		},
		"a failed request does not end the restore": func(s *scene) {
			app := s.deliver("app", note("main", "1"))
			b := s.lose(app)
			rule := s.proxy.Fail(s, http.StatusServiceUnavailable, func(r testenv.Request) bool {
				return r.Verb == "get" && r.Resource == "applications" && r.Namespace == s.namespace
			})
			s.create(b.app)
			s.waitPhase(b.app, v1beta1.PhaseStarting)
			rule.Lift()
			s.waitMessage(b.app, "waits for its revisions and trackers")
		},
		"a run that was rolled back stays so": func(s *scene) {
			s.stepType("fail", failStep)
			app := s.deliverUnder(policyOf("release", `{rollback: true}`), note("main", "good"))
			env.Update(s, app, func() {
				app.Spec.Components = []v1beta1.Component{note("main", "bad")}
				inSteps(app, stepDelivering("main"), `{name: fail, type: fail}`)
			})
			s.waitMessage(app, "Rolled back from app-v2 to app-v1")
			s.waitStatus(app, "the rollback", func() bool { return s.text("main") == "good" && len(s.trackers(app)) == 1 })
			main := read(s, s.configMap("main"))

			app = s.restore(s.lose(app))
			s.waitMessage(app, "Rolled back from app-v2 to app-v1")
			s.settle()
			s.requireUntouched(main)
			s.requireRecreated(main)
			s.equal("the repaired object", "good", s.text("main"))
		},
		"without a record, a run with other steps waits for a person": func(s *scene) {
			counter := s.hitCounter()
			s.stepType("call", "import \"vela/http\"\n"+counter.post("call"))
			app := s.submitFlow(`steps: [{name: call, type: call}, `+stepDelivering("main")+`]`, note("main", "1"))
			s.waitRunning(app)

			b := s.lose(app)
			delete(b.trackers[0].GetAnnotations(), "mizzen.dev/record")
			app = s.restore(b)
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
			s.requireRecreated(s.configMap("main"))
			s.equal("calls", int64(1), counter.hits.Load())
			s.mizzen("workflow", "resume", "app").exits(0)
			s.waitRunning(app)
		},
	}
	newScene(t).together(all)
}

func TestRecoveryFromARunThatWentWrong(t *testing.T) {
	s := newScene(t)
	s.run("a revision that has served stays a target", func(s *scene) {
		app := s.submitFlow(`steps: [{name: approve, type: suspend}, `+stepDelivering("main")+`]`, note("main", "1"))
		approve := func() {
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
			s.resume(app)
			s.waitRunning(app)
		}
		approve()
		s.edit(app, note("main", "2"))
		approve()
		s.edit(app, note("main", "3"))
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.mizzen("rollback", "app").exits(0).prints(`revision 2$`)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.mizzen("workflow", "terminate", "app").exits(0)
		s.waitPhase(app, v1beta1.PhaseWorkflowTerminated)
		s.edit(app, note("main", "4"))
		approve()
		s.mizzen("rollback", "app").exits(0).prints(`revision 2$`)
	})
	s.run("repair goes on while an automatic rollback fails", func(s *scene) {
		s.stepType("fail", failStep)
		app := s.deliverUnder(policyOf("release", `{rollback: true}`), note("main", "good"))
		rule := s.proxy.Fail(s, http.StatusForbidden, func(r testenv.Request) bool {
			return writesTo("applicationrevisions")(r) && r.Name == "app-v2" && r.Verb == "patch"
		})
		env.Update(s, app, func() { inSteps(app, `{name: fail, type: fail}`) })
		s.waitMessage(app, "rolling back")
		s.requireRecreated(s.configMap("main"))
		rule.Lift()
	})
	s.run("a period that is removed during a pause starts no run", func(s *scene) {
		app := s.deliver("app", note("main", "1"))
		s.annotate(app, oam.AnnotationRestartWorkflow, "24h")
		s.waitStatus(app, "the next turn", func() bool { return app.Status.WorkflowRestartScheduledAt != nil })
		env.Update(s, app, func() { app.Labels[oam.LabelPause] = "true" })
		s.settle()
		env.Update(s, app, func() { delete(app.Annotations, oam.AnnotationRestartWorkflow) })
		env.Update(s, app, func() { delete(app.Labels, oam.LabelPause) })
		s.waitStatus(app, "the turn to go", func() bool { return app.Status.WorkflowRestartScheduledAt == nil })
	})
	s.run("a lost tracker gets the protections of objects that cannot be watched", func(s *scene) {
		s.proxy.Fail(s, http.StatusForbidden, func(r testenv.Request) bool { return r.Resource == "serviceaccounts" && r.Name == "" })
		app := withPolicies(s.app("app", note("main", "1")), ruleFor("garbage-collect", "kept", "strategy: never"))
		s.deliverApp(inSteps(app, stepDelivering("main"), s.stepApplying("kept", serviceAccount("kept"))))
		s.whileStopped(func() {
			for _, tracker := range s.trackers(app) {
				s.forceDelete(&tracker)
			}
		})
		s.equal("whether it is to stay", true, s.entry(s.waitTracked(app), "ServiceAccount").SkipGC)
	})
}
