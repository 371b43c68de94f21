package delivery_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// waitRerun waits until a step has succeeded under another ID than it has now.
func (s *scene) waitRerun(app *v1beta1.Application, step string, cause func()) {
	s.Helper()
	id := stepOf(app, step).ID
	cause()
	s.waitStatus(app, "another run", func() bool {
		return stepOf(app, step).ID != id && stepOf(app, step).Phase == v1beta1.StepSucceeded && app.Status.Phase == v1beta1.PhaseRunning
	})
}

func TestTheRestartAnnotation(t *testing.T) {
	s := newScene(t)
	for name, value := range map[string]func() string{
		"true":   func() string { return "true" },
		"a time": func() string { return time.Now().Add(3 * time.Second).Format(time.RFC3339) },
	} {
		s.run(name+" restarts once", func(s *scene) {
			app := s.deliver("app", note("note", "hello"))
			object := read(s, s.configMap("note"))
			s.waitRerun(app, "note", func() { s.annotate(app, oam.AnnotationRestartWorkflow, value()) })
			s.settle()
			read(s, app)
			s.equal("the annotation", "", app.Annotations[oam.AnnotationRestartWorkflow])
			s.equal("a restart is scheduled", false, app.Status.WorkflowRestartScheduledAt != nil)
			s.equal("revisions", []string{"app-v1"}, namesOf(s.revisions(app)))
			s.requireKept(object)
		})
	}
	s.run("a period restarts after each run", func(s *scene) {
		app := s.deliver("app", note("note", "hello"))
		s.waitRerun(app, "note", func() { s.annotate(app, oam.AnnotationRestartWorkflow, "1s") })
		s.waitRerun(app, "note", func() {})
		s.equal("the annotation", "1s", app.Annotations[oam.AnnotationRestartWorkflow])
	})
	s.run("an edit rolls out under a schedule, which stays", func(s *scene) {
		app := s.deliver("app", web("web", "web:1"))
		deployment := read(s, s.deployment("web"))
		s.annotate(app, oam.AnnotationRestartWorkflow, "1h")
		s.waitStatus(app, "a schedule", func() bool { return app.Status.WorkflowRestartScheduledAt != nil })
		s.release(app, web("web", "web:2"))
		s.waitImage("web", "web:2")
		s.requireKept(deployment)
		s.waitStatus(app, "a restart an hour after the new run", func() bool {
			at := app.Status.WorkflowRestartScheduledAt
			return at != nil && at.Sub(app.Status.Workflow.EndTime.Time) == time.Hour
		})
		env.Update(s, app, func() { delete(app.Annotations, oam.AnnotationRestartWorkflow) })
		s.waitStatus(app, "the schedule to go with its annotation", func() bool { return app.Status.WorkflowRestartScheduledAt == nil })
	})
	s.run("a request during a run waits for its end", func(s *scene) {
		app := s.submit("app", web("web", "web:1"))
		s.waitStep(app, "web", v1beta1.StepRunning)
		s.annotate(app, oam.AnnotationRestartWorkflow, "true")
		s.waitRerun(app, "web", s.reportReady)
	})
	s.run("another value is reported", func(s *scene) {
		app := s.deliver("app", note("note", "hello"))
		s.annotate(app, oam.AnnotationRestartWorkflow, "daily")
		s.waitEvent(app, corev1.EventTypeWarning, "InvalidRestart", `"daily"`)
	})
}
