package delivery_test

import (
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func TestHealth(t *testing.T) {
	newScene(t).together(cases{
		"it follows the workload without a resync or a new run": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"))
			run := app.Status.Workflow.DeepCopy()

			env.SetDeploymentReady(s, s.namespace, "web", false)
			done := s.logLatency("unhealthy")
			s.waitPhase(app, v1beta1.PhaseUnhealthy)
			done()
			s.requireNotReady(app, v1beta1.ReasonUnhealthy)
			s.equal("the service's health", false, app.Status.Services[0].Healthy)

			env.SetDeploymentReady(s, s.namespace, "web", true)
			done = s.logLatency("recovery")
			s.waitPhase(app, v1beta1.PhaseRunning)
			done()
			s.equal("Ready", corev1.ConditionTrue, ready(app).Status)
			s.equal("the run", run, app.Status.Workflow)
		},
		"Ready is about the current generation": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"))
			// Neither the Deployment's status nor the manager's cache has moved on from the old, healthy image.
			stale := s.proxy.Stall(s, watchesOf("deployments"))
			s.edit(app, web("web", "web:2"))
			s.waitImage("web", "web:2")
			s.settle()
			s.equal("phase", v1beta1.PhaseRunningWorkflow, read(s, app).Status.Phase)
			s.requireNotReady(app, v1beta1.ReasonProgressing)
			step := app.Status.Workflow.Steps[0]
			s.equal("step", "running Wait", string(step.Phase)+" "+string(step.Reason))
			s.equal("the message, which counts the old pod", `component "web" is not healthy: Ready:1/1; the rollout is not over`, ready(app).Message)

			stale.Lift()
			s.requireQuiet() // waiting costs no write either
			s.waitRunning(app)
		},
		"a component waits until its dependencies are healthy": func(s *scene) {
			app := s.submit("app", after(note("last", "one"), "middle"), after(web("middle", "web:1"), "first"), web("first", "web:1"), note("free", "one"))
			s.waitPhase(app, v1beta1.PhaseRunningWorkflow)
			s.settle()
			s.equal("objects at first", []string{"ConfigMap/free", "Deployment/first", "Service/first"}, s.owned(app))
			s.waitMessage(app, "Pending on DependsOn: first")

			env.SetDeploymentReady(s, s.namespace, "first", true)
			s.waitImage("middle", "web:1")
			s.settle()
			s.equal("the last exists early", false, s.exists(s.configMap("last")))

			env.SetDeploymentReady(s, s.namespace, "middle", true)
			s.waitPhase(app, v1beta1.PhaseRunning)
			s.equal("the last text", "one", s.text("last"))
		},
		"status does not wait for a repair that hangs": func(s *scene) {
			app := s.deliver("app", objects("notes", configMaps("note", 10)...))
			s.settle()
			admission := s.proxy.Hold(s, writesTo("configmaps"))
			reported := s.logLatency("from the first deletion to Ready=False")
			for i := range 10 {
				s.delete(s.configMap(fmt.Sprint("note-", i)))
			}
			s.waitCondition(app, v1beta1.ConditionReady, v1beta1.ReasonUnhealthy, "is missing")
			reported()
			admission.Lift()
			s.waitPhase(app, v1beta1.PhaseRunning)
			s.equal("objects", 10, len(s.owned(app)))
		},
	})
}

func TestAFailedReadIsNeitherHealthyNorAbsent(t *testing.T) {
	s := newScene(t)
	app := s.deliver("app", web("web", "web:1"))
	deployment := read(s, s.deployment("web"))
	var outage *testenv.Rule
	s.whileStopped(func() {
		outage = s.proxy.Fail(s, http.StatusInternalServerError, func(r testenv.Request) bool { return r.Resource == "deployments" && !r.IsWrite() })
	})
	s.waitStatus(app, "Ready to be withdrawn", func() bool { return ready(app).Status != corev1.ConditionTrue })
	s.requireUntouched(deployment)
	s.waitTracked(app)

	outage.Lift()
	s.waitRunning(app)
	s.equal("writes to the Deployment", 1, len(s.proxy.Requests().Filter(changesTo("deployments"))))
}
