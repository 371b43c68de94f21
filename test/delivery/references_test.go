package delivery_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// waitRevisionRuns waits until the Application runs with that revision.
func (s *scene) waitRevisionRuns(app *v1beta1.Application, name string) v1beta1.Snapshot {
	s.Helper()
	s.waitStatus(app, "revision "+name, func() bool { return app.Status.LatestRevision != nil && app.Status.LatestRevision.Name == name })
	s.waitRunning(app)
	return s.snapshot(read(s, s.revision(name)))
}

func (s *scene) requireLatest(app *v1beta1.Application, name string) {
	s.Helper()
	s.settle()
	s.equal("the latest revision", name, read(s, app).Status.LatestRevision.Name)
}

// textOverride is a Policy that gives the component "note" a text.
func (s *scene) textOverride(text string) *v1alpha1.Policy {
	return &v1alpha1.Policy{ObjectMeta: s.meta("text"), Type: "override", Properties: properties(fmt.Sprintf(
		`{components: [{name: note, properties: {objects: [%s]}, traits: [{type: labels, properties: {a: b}}]}]}`, configMap("note", "{text: "+text+"}")))}
}

const sharedWorkflow = `{apiVersion: core.oam.dev/v1alpha1, kind: Workflow, metadata: {name: shared}, steps: [
	{name: group, type: step-group, subSteps: [{name: deploy, type: deploy, properties: {policies: [text]}}]}]}`

func TestReferencedWorkflowsAndPolicies(t *testing.T) {
	s := newScene(t)
	s.run("are awaited, stored, and followed", func(s *scene) {
		app := withWorkflow(s.app("app", note("note", "own")), "ref: shared")
		s.create(app)
		s.waitMessage(app, `Workflow "shared" not found`)
		s.createAll(sharedWorkflow)
		s.waitMessage(app, `Policy "text" not found`)
		policy := s.textOverride("one")
		s.create(policy)
		snapshot := s.waitRevisionRuns(app, "app-v1")
		s.equal("the note", "one", s.text("note"))
		s.equal("what the revision holds", []string{"shared", s.namespace + "/text", "deploy", "override", "labels"}, slices.Concat(
			[]string{snapshot.Workflow.Name}, slices.Collect(maps.Keys(snapshot.Policies)), slices.Collect(maps.Keys(snapshot.WorkflowStepDefinitions)),
			slices.Collect(maps.Keys(snapshot.PolicyDefinitions)), slices.Collect(maps.Keys(snapshot.TraitDefinitions))))

		env.Update(s, policy, func() { policy.Properties = s.textOverride("two").Properties })
		s.waitRevisionRuns(app, "app-v2")
		s.equal("the note", "two", s.text("note"))

		workflow := &v1alpha1.Workflow{ObjectMeta: s.meta("shared")}
		s.patch(workflow, `{"steps":[{"name":"plain","type":"deploy"}]}`)
		s.equal("policies that no step names", 0, len(s.waitRevisionRuns(app, "app-v3").Policies))
		s.equal("the note", "own", s.text("note"))

		s.settle()
		requests := s.record()
		s.patch(workflow, `{"metadata":{"labels":{"a":"b"}}}`)
		s.annotate(app, "poke", "1")
		s.requireLatest(app, "app-v3")
		s.requireNone("request for them", requests().Filter(to("workflows", "policies")))
	})
	s.run("can go missing without harm to what is delivered", func(s *scene) {
		policy := s.textOverride("one")
		s.create(policy)
		app := s.deliverApp(withWorkflow(s.app("app", note("note", "own")), "steps: [{type: deploy, properties: {policies: [text]}}]"))
		s.delete(policy)
		s.waitMessage(app, `Policy "text" not found`)
		s.requireRecreated(s.configMap("note"))
		s.create(s.textOverride("one"))
		s.waitRevisionRuns(app, "app-v1")
	})
	s.run("are frozen by a publishVersion", func(s *scene) {
		policy := s.textOverride("one")
		s.create(policy)
		s.createAll(sharedWorkflow)
		app := withWorkflow(s.app("app", note("note", "own")), "ref: shared")
		app.Annotations[oam.AnnotationPublishVersion] = "first"
		s.deliverApp(app)
		env.Update(s, policy, func() { policy.Properties = s.textOverride("two").Properties })
		s.requireLatest(app, "app-v1")
		s.annotate(app, oam.AnnotationPublishVersion, "second")
		s.waitText("note", "two")
	})
}
