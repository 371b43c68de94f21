package swap_test

import (
	"path/filepath"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

const unusualRecording = "unusual-vela-core"

// takeOverUnusual checks the takeover, and then that a new revision finds each object under its old name and with its old content.
func (s *site) takeOverUnusual(mizzen *controller, before stored) {
	s.Helper()
	s.requireTakeover(mizzen, before)
	s.steer("stopped", resume)
	s.waitPhase(application("stopped"), v1beta1.PhaseRunning)
	for _, app := range s.applications() {
		s.env.Update(s, &app, func() { addIdlePolicy(&app) })
		if app.Name == "stopped" {
			s.waitPhase(&app, v1beta1.PhaseWorkflowSuspending)
			s.steer(app.Name, resume)
		}
		s.waitPhase(&app, v1beta1.PhaseRunning)
		s.equal("the revision of "+app.Name, int64(2), app.Status.LatestRevision.Revision)
	}
	s.settle(mizzen)
	after := s.stored()
	s.equal("the objects' UIDs after a release", before.workloads(uidOf), after.workloads(uidOf))
	s.equal("their content", before.workloads(contentOf), after.workloads(contentOf))
}

func TestUnusualApplicationsPassFromVelaCoreToMizzenAndBack(t *testing.T) {
	s, velaCore := newKubeVelaSite(t, false)
	s.setUp()
	s.install(s.scenarioFile("unusual-definitions"))
	old := velaCore()
	s.release("unusual")
	s.settle(old)
	s.settle(old) // PostDispatch traits come a pass later
	before := s.stored()
	if *record != "" {
		s.record(unusualRecording, before)
	}
	s.requireMatches(s.preflight(1), `at-next-run: update ConfigMap shop/still-late .*\n(    .*\n)*?    \+    team: shop`, `differs: 1, blocked: 0$`)

	mizzen := s.rollOver(old, s.startMizzen)
	s.takeOverUnusual(mizzen, before)
	before = s.stored()
	s.requireTakeover(s.rollOver(mizzen, velaCore), before)
}

func TestTheUnusualApplicationsThatVelaCoreStoredAreTakenOver(t *testing.T) {
	for _, path := range recordingsOf(t, unusualRecording) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := replay(t, path)
			before := s.stored()
			s.takeOverUnusual(s.startMizzen(), before)
		})
	}
}
