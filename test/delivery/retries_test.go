package delivery_test

import (
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func TestAFailingStepIsRetriedThenFinal(t *testing.T) {
	s := newScene(t, "--max-workflow-step-error-retry-times=2")
	refusal := s.proxy.Fail(s, http.StatusForbidden, writesTo("configmaps"))
	app := s.submit("app", note("note", "one"), after(objects("later", serviceAccount("later")), "note"))
	s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
	s.requireNotReady(app, v1beta1.ReasonWorkflowFailed)
	s.waitMessage(app, testenv.Refusal)
	s.equal("tries", 3, refusal.Hits())
	run := app.Status.Workflow
	s.equal("the run", []any{true, true, v1beta1.WorkflowFailed, v1beta1.StepReasonFailedAfterRetries, v1beta1.StepSkipped},
		[]any{run.Finished, run.Terminated, run.Phase, run.Steps[0].Reason, run.Steps[1].Phase})

	refusal.Lift()
	s.requireQuiet()
	s.equal("objects", []string{}, s.owned(app))
	s.release(app, note("note", "two"))
}

// Without the cap, eleven retries take longer than the test waits.
func TestFailedBackoffIsCapped(t *testing.T) {
	s := newScene(t, "--max-workflow-step-error-retry-times=11", "--max-workflow-failed-backoff-time=1")
	refusal := s.proxy.Fail(s, http.StatusForbidden, writesTo("configmaps"))
	s.waitPhase(s.submit("app", note("note", "one")), v1beta1.PhaseWorkflowFailed)
	s.equal("tries", 12, refusal.Hits())
}

// Without the cap, thirteen polls take longer than the test waits.
func TestAStepThatCannotWatchPollsWithACappedBackoff(t *testing.T) {
	s := newScene(t, "--max-workflow-wait-backoff-time=1")
	s.proxy.Fail(s, http.StatusForbidden, watchesOf("deployments"))
	app := s.submit("app", web("web", "web:1"))
	s.waitPhase(app, v1beta1.PhaseRunningWorkflow)
	polls := s.proxy.Before(s, func(r testenv.Request) bool { return r.Resource == "deployments" && r.Verb == "get" }, func(testenv.Request) {})
	polls.WaitHits(s, 13)
	s.waitRunning(app)
}

func TestTransientErrorsDoNotUseUpRetries(t *testing.T) {
	s := newScene(t, "--max-workflow-step-error-retry-times=0")
	survives := func(s *scene, outage *testenv.Rule) {
		app := s.submit("app", note("note", "one"))
		outage.WaitHits(s, 3)
		outage.Lift()
		s.waitRunning(app)
		s.equal("objects", []string{"ConfigMap/note"}, s.owned(app))
	}
	for _, code := range []int{http.StatusConflict, http.StatusServiceUnavailable} {
		s.run(http.StatusText(code), func(s *scene) { survives(s, s.proxy.Fail(s, code, writesTo("configmaps"))) })
	}
	s.run("a dropped connection", func(s *scene) { survives(s, s.proxy.Drop(s, changesTo("configmaps"))) })
	for _, resource := range []string{"resourcetrackers", "applicationrevisions"} {
		s.run("on "+resource, func(s *scene) { survives(s, s.proxy.Fail(s, http.StatusInternalServerError, writesTo(resource))) })
	}
	s.run("on status", func(s *scene) {
		survives(s, s.proxy.Fail(s, http.StatusInternalServerError, func(r testenv.Request) bool { return r.Subresource == "status" }))
	})
}

func TestALastingOutageShowsInStatus(t *testing.T) {
	s := newScene(t)
	s.proxy.Fail(s, http.StatusInternalServerError, writesTo("configmaps"))
	app := s.submit("app", note("note", "one"))
	s.waitMessage(app, testenv.Refusal)
	s.equal("Ready", corev1.ConditionFalse, ready(app).Status)
}
