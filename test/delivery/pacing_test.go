package delivery_test

import (
	"fmt"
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

// The rate limit keeps each reconcile at work for long.
func TestConcurrentReconcilesBoundsApplicationsAtWork(t *testing.T) {
	s := newScene(t, "--concurrent-reconciles=2", "--kube-api-qps=5", "--kube-api-burst=20")
	for i := range 12 {
		s.submit(fmt.Sprint("app-", i), note(fmt.Sprint("note-", i), "one"))
	}
	testenv.Eventually(s, "two to be at work, and others to queue", func() error {
		metrics := s.manager.Metrics(s)
		atWork := metrics.Sum("controller_runtime_active_workers", "controller=application") - metrics.Sum("mizzen_reconciles_waiting")
		if atWork != 2 {
			return fmt.Errorf("%v are at work", atWork)
		}
		return atLeast(metrics.Sum("workqueue_depth", "controller=application"), 1)
	})
}

func TestReconcileTimeoutGivesUpAndTriesAgain(t *testing.T) {
	s := newScene(t, "--reconcile-timeout=3s", "--max-workflow-step-error-retry-times=0", patientClient)
	hold := s.proxy.Hold(s, changesTo("configmaps"))
	app := s.submit("app", note("note", "one"))
	hold.WaitHits(s, 2)
	hold.Lift()
	s.waitRunning(app)
}
