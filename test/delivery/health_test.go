package delivery_test

import (
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func TestHealthFollowsTheWorkloadWithoutAResyncOrANewRun(t *testing.T) {
	s := newScene(t)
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
}

func TestReadyIsAboutTheCurrentGeneration(t *testing.T) {
	s := newScene(t)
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
