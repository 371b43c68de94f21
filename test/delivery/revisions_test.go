package delivery_test

import (
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestRevisions(t *testing.T) {
	newScene(t).together(cases{
		"an equal older one is reused, and none is overwritten": func(s *scene) {
			app := s.deliver("app", note("note", "one"))
			s.release(app, note("note", "two"))
			second := read(s, s.revision("app-v2"))

			s.release(app, note("note", "one"))
			s.equal("revision and text", []string{"app-v1", "one"}, []string{app.Status.LatestRevision.Name, s.text("note")})
			s.equal("revisions", []string{"app-v1", "app-v2"}, namesOf(s.revisions(app)))
			s.requireQuiet()

			s.release(app, note("note", "three"))
			s.equal("revision and text", []string{"app-v3", "three"}, []string{app.Status.LatestRevision.Name, s.text("note")})
			s.equal("the second revision", second.Spec, read(s, s.revision("app-v2")).Spec)
		},
		"each records how its run ended": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"))
			s.edit(app, web("web", "web:2"))
			s.waitPhase(app, v1beta1.PhaseRunningWorkflow)
			s.edit(app, component("web", "webservice", `{image: 7}`))
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			for name, succeeded := range map[string]bool{"app-v1": true, "app-v2": false, "app-v3": false} {
				revision := s.revision(name)
				env.WaitFor(s, revision, "the run to be recorded", func() bool { return revision.Status.Workflow != nil })
				s.equal("the run in "+name, []any{name, succeeded}, []any{revision.Status.Workflow.AppRevision, revision.Status.Succeeded})
			}
		},
		"publishVersion freezes the spec": func(s *scene) {
			app := s.app("app", note("note", "one"))
			app.Annotations[oam.AnnotationPublishVersion] = "alpha"
			s.deliverApp(app)
			s.equal("run and tracker", []string{"alpha", "app-alpha-" + s.namespace}, []string{app.Status.Workflow.AppRevision, s.waitTracked(app).Name})

			frozen := read(s, s.configMap("note"))
			s.release(app, component("note", "unknown", "{}"))
			s.release(app, note("note", "two"))
			s.waitTracked(app)
			s.requireQuiet()
			s.requireUntouched(frozen)
			s.equal("revisions", []string{"app-v1"}, namesOf(s.revisions(app)))

			for i, version := range []string{"beta", "gamma"} { // the second with the same spec
				s.annotate(app, oam.AnnotationPublishVersion, version)
				s.waitStatus(app, "a run of "+version, func() bool { return app.Status.Workflow.AppRevision == version && app.Status.Workflow.Finished })
				s.equal("revision, text and tracker", []any{int64(i + 2), "two", "app-" + version + "-" + s.namespace},
					[]any{app.Status.LatestRevision.Revision, s.text("note"), s.waitTracked(app).Name})
			}
			s.requireKept(frozen)
		},
		"an edit under the same publishVersion is shown as held": func(s *scene) {
			app := s.app("app", web("web", "web:1"))
			metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationPublishVersion, "one")
			s.deliverApp(app)
			s.edit(app, web("web", "web:2"))
			s.waitCondition(app, v1beta1.ConditionSpecHeld, v1beta1.ReasonUnpublished, `publishVersion "one"`)
			s.mizzen("status", "app").exits(0).prints(`the spec has changed since publishVersion "one"`)
			s.requireQuiet()

			s.edit(app, web("web", "web:1"))
			s.waitCondition(app, v1beta1.ConditionSpecHeld, "")
			s.edit(app, web("web", "web:2"))
			s.annotate(app, oam.AnnotationPublishVersion, "two")
			s.waitImage("web", "web:2")
			s.waitCondition(app, v1beta1.ConditionSpecHeld, "")
		},
		"edits of metadata make none": func(s *scene) {
			app := s.deliver("app", note("note", "one"))
			before := read(s, s.configMap("note"))
			s.patch(app, `{"metadata":{"labels":{"team":"blue"},"annotations":{"pager":"night"}}}`)
			s.requireQuiet()
			s.equal("revisions", []string{"app-v1"}, namesOf(s.revisions(app)))
			s.requireUntouched(before)

			s.release(app, note("note", "two"))
			s.equal("the label after a release", "blue", read(s, s.configMap("note")).Labels["team"])
		},
		"a lost one deletes nothing": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"))
			deployment := read(s, s.deployment("web"))
			s.delete(s.revision("app-v1"))
			s.settle()
			s.waitRunning(app)
			s.requireRecreated(s.service("web"))
			s.release(app, web("web", "web:2"))
			s.requireKept(deployment)
		},
	})
}

func TestTheLastGoodRevisionIsKeptBeyondTheLimitUntilARunSucceeds(t *testing.T) {
	s := newScene(t, "--application-revision-limit=1")
	app := s.deliver("app", web("web", "web:1"))
	var unsaved *testenv.Rule
	for _, image := range []string{"web:2", "web:3", "web:4"} {
		switch image {
		case "web:3": // the stored status then still names app-v2 when app-v4 is made
			s.settle()
			unsaved = s.proxy.Fail(s, http.StatusConflict, func(r testenv.Request) bool { return r.Resource == "applications" && r.IsWrite() })
		case "web:4":
			unsaved.WaitHits(s, 1)
		}
		s.edit(app, web("web", image))
		s.waitImage("web", image)
	}
	unsaved.Lift()
	s.waitStatus(app, "the last revision", func() bool { return app.Status.LatestRevision.Name == "app-v4" })
	s.settle()
	s.equal("revisions before success", []string{"app-v1", "app-v3", "app-v4"}, namesOf(s.revisions(app)))
	s.waitRunning(app)
	s.settle()
	s.equal("revisions after success", []string{"app-v3", "app-v4"}, namesOf(s.revisions(app)))
}

func TestRevisionsCanBeTurnedOff(t *testing.T) {
	s := newScene(t, "--optimize-disable-application-revision")
	app := s.deliver("app", note("note", "one"), note("dropped", "one"))
	s.release(app, note("note", "two"))
	s.equal("text", "two", s.text("note"))
	s.equal("objects", []string{"ConfigMap/note"}, s.owned(app))
	s.requireQuiet()
	s.requireRecreated(s.configMap("note"))
	s.remove(app)
	s.requireNone("write of a revision", s.proxy.Requests().Filter(writesTo("applicationrevisions")))
}

func TestTheComponentRevisionLabelCanBeLeftOff(t *testing.T) {
	s := newScene(t, "--optimize-disable-component-revision")
	s.deliver("app", note("note", "one"))
	_, labelled := read(s, s.configMap("note")).Labels[oam.LabelComponentRevision]
	s.equal("the label is set", false, labelled)
}
