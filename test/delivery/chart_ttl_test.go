package delivery_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// expireHook stands in for the controller that deletes a finished Job whose time to live is 0.
func (s *scene) expireHook(name string) {
	s.Helper()
	if job := read(s, s.hook(name)); *job.Spec.TTLSecondsAfterFinished == 0 {
		s.must(env.Client.Delete(s.Context(), job, client.PropagationPolicy("Background")))
	}
}

func TestAHookWithATimeToLiveMustBeSeenToSucceed(t *testing.T) {
	// The Job ends while the controller is not looking.
	upgrade := func(s *scene, end func()) *v1beta1.Application {
		server := s.serveShop(map[string]string{
			"templates/migrate.yaml": strings.Replace(hookJob("migrate", "pre-upgrade", ""), "spec: {", "spec: {ttlSecondsAfterFinished: 0, ", 1),
		})
		app := s.deliver("app", shopRelease(server, "1.0.0", ""))
		s.edit(app, shopRelease(server, "1.0.0", "values: {text: two}"))
		s.waitMessage(app, "waiting for the pre-upgrade hook Job migrate")
		s.whileStopped(end)
		s.waitStatus(app, "the end of the run", func() bool { return app.Status.Workflow != nil && app.Status.Workflow.Finished })
		return app
	}
	requireChartsTTL := func(s *scene) {
		s.Helper()
		s.equal("the Job's time to live", int32(0), *read(s, s.hook("migrate")).Spec.TTLSecondsAfterFinished)
	}
	newScene(t).together(cases{
		"it fails": func(s *scene) {
			app := upgrade(s, func() {
				s.endHook("migrate", false)
				s.expireHook("migrate")
			})
			s.equal("the text", "default", s.text("shop"))
			s.requireStepFails(app, "the pre-upgrade hook Job migrate failed: BackoffLimitExceeded")
			requireChartsTTL(s)
		},
		"it succeeds": func(s *scene) {
			app := upgrade(s, func() {
				s.endHook("migrate", true)
				s.expireHook("migrate")
			})
			s.waitRunning(app)
			s.equal("the text", "two", s.text("shop"))
			requireChartsTTL(s)
			s.expireHook("migrate")
			s.requireQuiet()
			s.equal("the Job is back", false, s.exists(s.hook("migrate")))
		},
		"it is deleted": func(s *scene) {
			app := upgrade(s, func() {
				s.must(env.Client.Delete(s.Context(), s.hook("migrate"), client.PropagationPolicy("Background")))
			})
			s.equal("the text", "default", s.text("shop"))
			s.requireStepFails(app, "it was deleted before it was seen to succeed")
		},
	})
}
