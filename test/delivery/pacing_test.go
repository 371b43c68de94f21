package delivery_test

import (
	"testing"

	"mizzen.dev/mizzen/test/testenv"
)

// patientClient keeps the client from giving up on a held write.
const patientClient = "--controller-client-mutating-request-timeout=1h"

func TestMaxDispatchConcurrentBoundsWritesInFlight(t *testing.T) {
	s := newScene(t, "--max-dispatch-concurrent=3", patientClient)
	hold := s.proxy.Hold(s, changesTo("configmaps"))
	app := s.submit("app", objects("many", configMaps("many", 8)...))
	hold.WaitHits(s, 3)
	s.ping()
	s.equal("writes in flight", 3, hold.Hits())
	hold.Lift()
	s.waitRunning(app)
}

func TestConcurrentReconcilesBoundsApplicationsInFlight(t *testing.T) {
	s := newScene(t, "--concurrent-reconciles=2", patientClient)
	hold := s.proxy.Hold(s, changesTo("configmaps"))
	s.submit("first", note("first", "one"))
	hold.WaitHits(s, 1)
	s.deliver("free", objects("free", serviceAccount("free"))) // one that is stuck delays no other
	s.submit("second", note("second", "one"))
	hold.WaitHits(s, 2)

	third := s.submit("third", note("third", "one"))
	testenv.Eventually(s, "work to queue", func() error {
		return atLeast(s.manager.Metrics(s).Sum("workqueue_depth", "controller=application"), 1)
	})
	s.equal("workers", 2.0, s.manager.Metrics(s).Sum("controller_runtime_active_workers", "controller=application"))
	s.requireUntouched(third)
	hold.Lift()
	s.waitRunning(third)
}

func TestReconcileTimeoutGivesUpAndTriesAgain(t *testing.T) {
	s := newScene(t, "--reconcile-timeout=3s", "--max-workflow-step-error-retry-times=0", patientClient)
	hold := s.proxy.Hold(s, changesTo("configmaps"))
	app := s.submit("app", note("note", "one"))
	hold.WaitHits(s, 2)
	hold.Lift()
	s.waitRunning(app)
}
