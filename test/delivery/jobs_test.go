package delivery_test

import (
	"fmt"
	"net/http"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// migration gives the Job "migrate", which may be deleted as soon as it ends.
func migration(image string) v1beta1.Component { return objects("migrate", expiringJob(image)) }

func expiringJob(image string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {ttlSecondsAfterFinished: 0,
		template: {spec: {restartPolicy: Never, containers: [{name: main, image: %q}]}}}}`, image)
}

// task gives the Job "app-migrate".
func task(image string) v1beta1.Component {
	return component("migrate", "task", fmt.Sprintf("{image: %q}", image))
}

// expire stands in for the controller that deletes finished Jobs.
func (s *scene) expire(name string) {
	s.Helper()
	s.must(env.Client.Delete(s.Context(), s.hook(name), client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

// finishTask is endHook with the counts that a task's health policy reads.
func (s *scene) finishTask(name string) *batchv1.Job {
	s.Helper()
	job := s.waitHook(name)
	s.must(env.Client.Status().Patch(s.Context(), job, mergePatch(`{"status": {"succeeded": 1}}`)))
	s.endHook(name, true)
	return job
}

// requireNoJob checks that a Job stays away, also after a restart of the manager.
func (s *scene) requireNoJob(name string) {
	s.Helper()
	s.requireQuiet()
	s.equal("whether the Job exists", false, s.exists(s.hook(name)))
}

func TestAJobRunsOnce(t *testing.T) {
	newScene(t).together(cases{
		"if it expires": func(s *scene) {
			app := s.submit("app", objects("migrate", expiringJob("migrate:1"), deployment("web", oneContainer)))
			s.endHook("migrate", true)
			s.waitRunning(app)
			s.expire("migrate")
			s.requireNoJob("migrate")
			s.waitPhase(app, v1beta1.PhaseRunning)

			// The rest of its component is still checked, and has no say in whether the Job runs.
			env.SetDeploymentReady(s, s.namespace, "web", false)
			s.waitComponentMessage(app, "Deployment web has no ready pod")
			s.requireNoJob("migrate")
		},
		"if it ends while its Application is busy": func(s *scene) {
			expiring := task("migrate:1")
			expiring.Traits = []v1beta1.Trait{trait("json-merge-patch", "{spec: {ttlSecondsAfterFinished: 0}}")}
			app := s.submit("app", note("other", ""), expiring, after(note("next", "yes"), "migrate"))
			s.waitHook("app-migrate")
			s.settle()
			busy := s.proxy.Hold(s, func(r testenv.Request) bool { return r.IsWrite() && r.Name == "other" })
			s.delete(s.configMap("other"))
			busy.WaitHits(s, 1)
			s.finishTask("app-migrate")
			s.expire("app-migrate")
			busy.Lift()
			s.waitPhase(app, v1beta1.PhaseRunning)
			s.equal("the next step's object", "yes", s.text("next"))
			s.requireNoJob("app-migrate")
		},
		"if nobody saw its end": func(s *scene) {
			app := s.submit("app", migration("migrate:1"), after(note("next", "yes"), "migrate"))
			s.waitHook("migrate")
			s.settle()
			s.whileStopped(func() {
				s.endHook("migrate", true)
				s.expire("migrate")
			})
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			s.waitMessage(app, "Job", "migrate is gone, and nobody saw how it ended")
			s.requireNoJob("migrate")
			s.equal("whether the next step has run", false, s.exists(s.configMap("next")))

			s.mizzen("workflow", "restart", "app").exits(0)
			s.endHook("migrate", true)
			s.waitPhase(app, v1beta1.PhaseRunning)
		},
		"none starts while status cannot be written": func(s *scene) {
			outage := s.proxy.Fail(s, http.StatusInternalServerError, func(r testenv.Request) bool { return r.Name == "app" && r.Subresource == "status" })
			app := s.submit("app", task("migrate:1"))
			outage.WaitHits(s, 3)
			s.equal("whether the Job exists", false, s.exists(s.hook("app-migrate")))
			outage.Lift()
			s.finishTask("app-migrate")
			s.waitPhase(app, v1beta1.PhaseRunning)
		},
		"a restart gets past the failed Job of a later stage": func(s *scene) {
			smokeTest := &v1beta1.TraitDefinition{ObjectMeta: s.meta("smoke-test")}
			smokeTest.Spec.Stage = v1beta1.StagePostDispatch
			smokeTest.Spec.Schematic = &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: "outputs: job: " + string(properties(expiringJob("smoke")).Raw)}}
			smokeTest.Spec.Status = &v1beta1.StatusSnippets{HealthPolicy: "isHealth: context.outputs.job.status.completionTime != _|_"}
			s.create(smokeTest)
			workload := task("migrate:1")
			workload.Traits = []v1beta1.Trait{trait("smoke-test", "{}")}
			app := s.submit("app", workload)
			s.finishTask("app-migrate")
			s.endHook("migrate", false)
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)

			s.expire("app-migrate")
			s.mizzen("workflow", "restart", "app").exits(0)
			s.waitHook("app-migrate")
			s.settle()
			s.equal("the phase", v1beta1.PhaseRunningWorkflow, read(s, app).Status.Phase)
			s.finishTask("app-migrate")
			s.endHook("migrate", true)
			s.waitPhase(app, v1beta1.PhaseRunning)
		},
		"atomic undoes the upgrade in which a chart's has failed": func(s *scene) {
			server := s.serveShop(map[string]string{"templates/migrate.yaml": expiringJob("migrate:{{ .Values.text }}"), "templates/web.yaml": `
apiVersion: v1
kind: Pod
metadata: {name: "web-{{ .Values.text }}"}
spec: {containers: [{name: main, image: web}]}`})
			app := s.submit("app", shopRelease(server, "1.0.0", "values: {text: one}"))
			s.endHook("migrate", true)
			pod := &corev1.Pod{ObjectMeta: s.meta("web-one")}
			env.WaitFor(s, pod, "the pod", func() bool { return true })
			env.UpdateStatus(s, pod, func() { pod.Status.Phase = corev1.PodSucceeded })
			s.waitPhase(app, v1beta1.PhaseRunning)

			s.edit(app, shopRelease(server, "1.0.0", "values: {text: two}, options: {atomic: true}"))
			failed := s.waitJobOf("migrate", "migrate:two")
			s.endHook("migrate", false)
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			s.waitMessage(app, "Helm release", "migrate has failed")
			s.equal("the text", "one", s.text("shop"))
			s.equal("history", []string{"1 deployed", "2 failed"}, s.helmHistory())
			s.requireKept(failed)
		},
	})
}

func TestAFailedJobRunsOnce(t *testing.T) {
	fails := func(s *scene, app func(s *scene) *v1beta1.Application) {
		created := app(s)
		s.endHook("migrate", false)
		s.expire("migrate")
		s.waitPhase(created, v1beta1.PhaseWorkflowFailed)
		s.waitMessage(created, "migrate has failed")
		s.requireNoJob("migrate")
	}
	newScene(t).together(cases{
		"of a component": func(s *scene) {
			fails(s, func(s *scene) *v1beta1.Application { return s.submit("app", migration("migrate:1")) })
		},
		"of a deploy step": func(s *scene) {
			fails(s, func(s *scene) *v1beta1.Application {
				return s.submitFlow(`{steps: [{name: deploy, type: deploy, properties: {policies: []}}]}`, migration("migrate:1"))
			})
		},
		"of a step's template": func(s *scene) {
			fails(s, func(s *scene) *v1beta1.Application {
				s.stepType("run-job", `import ("vela/kube", "vela/builtin")
job: kube.#Apply & {$params: value: `+string(properties(expiringJob("migrate:1")).Raw)+` & {metadata: namespace: context.namespace}}
wait: builtin.#ConditionalWait & {$params: continue: (*job.$returns.value.status.succeeded | 0) > 0}`)
				return s.submitFlow(`{steps: [{name: migrate, type: run-job}]}`)
			})
		},
	})
}

func TestTheLastReleasesJobIsNotRunAgain(t *testing.T) {
	deliver := func(s *scene) *v1beta1.Application {
		app := inSteps(s.app("app", task("migrate:1"), note("card", "one")), stepDelivering("migrate"), stepDelivering("card"))
		s.create(app)
		s.finishTask("app-migrate")
		s.waitPhase(app, v1beta1.PhaseRunning)
		return app
	}
	release := func(s *scene, app *v1beta1.Application, steps ...string) {
		env.Update(s, app, func() {
			inSteps(app, steps...).Spec.Components = []v1beta1.Component{task("migrate:2"), note("card", "two")}
		})
	}
	newScene(t).together(cases{
		"while a run waits": func(s *scene) {
			app := deliver(s)
			release(s, app, "{name: approve, type: suspend}", stepDelivering("migrate"), stepDelivering("card"))
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
			s.expire("app-migrate")
			s.requireNoJob("app-migrate")
			s.resume(app)
			s.equal("the image", "migrate:2", s.finishTask("app-migrate").Spec.Template.Spec.Containers[0].Image)
			s.waitPhase(app, v1beta1.PhaseRunning)
		},
		"when a run that has delivered nothing is rolled back": func(s *scene) {
			app := deliver(s)
			release(s, app, "{name: approve, type: suspend}", stepDelivering("migrate"), stepDelivering("card"))
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
			s.expire("app-migrate")
			s.mizzen("rollback", "app").exits(0)
			s.waitPhase(app, v1beta1.PhaseRunning)
			s.waitCondition(app, v1beta1.ConditionRollbackRequested, "")
			s.settle()
			s.equal("the tracker's mark", "", s.waitTracked(app).Annotations["mizzen.dev/rollback"])
			s.requireNoJob("app-migrate")

			s.mizzen("workflow", "restart", "app").exits(0)
			s.waitJobOf("app-migrate", "migrate:1")
		},
		"after a run has failed": func(s *scene) {
			app := deliver(s)
			s.stepType("fail", failStep)
			release(s, app, stepDelivering("card"), "{name: check, type: fail}", stepDelivering("migrate"))
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			s.expire("app-migrate")
			s.requireNoJob("app-migrate")

			s.mizzen("rollback", "app").exits(0)
			s.waitText("card", "one")
			s.waitPhase(app, v1beta1.PhaseRunning)
			s.requireNoJob("app-migrate")
		},
		"when a policy rolls back": func(s *scene) {
			app := withPolicies(s.app("app", task("migrate:1"), note("card", "one")), policyOf("release", "{rollback: true}"))
			s.create(app)
			s.finishTask("app-migrate")
			s.waitPhase(app, v1beta1.PhaseRunning)
			s.edit(app, note("card", "two"), after(task("migrate:2"), "card"))
			s.waitText("card", "two")
			failed := s.waitJobOf("app-migrate", "migrate:2")
			s.endHook("app-migrate", false)
			s.waitText("card", "one")
			s.requireQuiet()
			s.requireKept(failed)
			s.expire("app-migrate")
			s.requireNoJob("app-migrate")
		},
	})
}

func (s *scene) waitJobOf(name, image string) *batchv1.Job {
	s.Helper()
	job := s.hook(name)
	env.WaitFor(s, job, "a Job of the image "+image, func() bool { return job.Spec.Template.Spec.Containers[0].Image == image })
	return job
}

func TestAJobThatChanges(t *testing.T) {
	s := newScene(t)
	s.run("is replaced once it has finished", func(s *scene) {
		app := s.submit("app", task("migrate:1"))
		s.finishTask("app-migrate")
		s.waitPhase(app, v1beta1.PhaseRunning)
		s.edit(app, task("migrate:2"))
		s.waitJobOf("app-migrate", "migrate:2")
		s.waitPhase(app, v1beta1.PhaseRunningWorkflow)
		s.finishTask("app-migrate")
		s.waitPhase(app, v1beta1.PhaseRunning)
	})
	s.run("is waited for while it runs", func(s *scene) {
		app := s.submit("app", task("migrate:1"))
		running := s.waitHook("app-migrate")
		s.edit(app, task("migrate:2"))
		s.waitMessage(app, "app-migrate", "still running")
		s.requireKept(running)
		s.finishTask("app-migrate")
		s.waitJobOf("app-migrate", "migrate:2")
	})
	s.run("is replaced by a later step of the run", func(s *scene) {
		app := s.app("app", task("migrate:1"))
		app.Spec.Policies = []v1beta1.ApplicationPolicy{policyOf("override", `{components: [{name: migrate, properties: {image: "migrate:2"}}]}`)}
		s.create(inSteps(app, stepDelivering("migrate"), "{name: second, type: deploy, properties: {policies: [override]}}"))
		s.finishTask("app-migrate")
		s.waitJobOf("app-migrate", "migrate:2")
		second := s.finishTask("app-migrate")
		s.waitPhase(app, v1beta1.PhaseRunning)
		s.requireKept(second)
	})
	s.run("is left alone by a release that changes something else", func(s *scene) {
		app := s.submit("app", task("migrate:1"))
		done := s.finishTask("app-migrate")
		s.waitPhase(app, v1beta1.PhaseRunning)
		s.release(app, task("migrate:1"), note("card", "new"))
		s.requireKept(done)
	})
}

// vela-core and Mizzen 0.1 record nothing about a Job.
func TestAJobWithoutARecord(t *testing.T) {
	inherit := func(s *scene, finished bool) *v1beta1.Application {
		app := s.submit("app", task("migrate:1"))
		s.waitHook("app-migrate")
		if finished {
			s.finishTask("app-migrate")
			s.waitPhase(app, v1beta1.PhaseRunning)
		}
		s.settle()
		s.whileStopped(func() {
			tracker := &s.trackers(app)[0]
			env.Update(s, tracker, func() { tracker.Spec.ManagedResources[0].FieldPath = "" })
			s.expire("app-migrate")
		})
		return app
	}
	newScene(t).together(cases{
		"has succeeded if its run has": func(s *scene) {
			app := inherit(s, true)
			s.requireNoJob("app-migrate")
			s.waitPhase(app, v1beta1.PhaseRunning)
			s.mizzen("workflow", "restart", "app").exits(0)
			s.waitHook("app-migrate")
		},
		"is lost if its step still waits": func(s *scene) {
			app := inherit(s, false)
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			s.waitMessage(app, "nobody saw how it ended")
			s.requireNoJob("app-migrate")
		},
	})
}
