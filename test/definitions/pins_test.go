package definitions_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/store/catalog"
	"mizzen.dev/mizzen/test/testenv"
)

func (s *scene) waitUnparsed(app *v1beta1.Application, parts ...string) {
	s.Helper()
	env.WaitFor(s, app, "Parsed to be False", func() bool { return app.Status.Conditions.Get(v1beta1.ConditionParsed).Status == corev1.ConditionFalse })
	s.requireMention(app.Status.Conditions.Get(v1beta1.ConditionParsed), parts...)
}

func TestPins(t *testing.T) {
	s := newScene(t)
	note := s.note("note", "one", "two", "three")
	s.run("two pins and the live definition in one Application", func(s *scene) {
		app := s.app("mixed", "note@v1", "note@v2", "note")
		s.create(app)
		s.equal("the type's label", "note-v1", s.waitText("mixed", "one").Labels[oam.LabelWorkloadType])
		s.waitText("mixed-1", "two")
		s.waitText("mixed-2", "three")
		s.waitRunning(app)
	})
	s.run("a trait", func(s *scene) {
		trait := s.trait("stamp", `patch: data: stamp: "old"`)
		s.create(trait)
		s.waitSynced(trait)
		s.revise(trait, func() { trait.Spec.Schematic = cue(`patch: data: stamp: "new"`) })
		app := s.app("stamped", "note")
		app.Spec.Components[0].Traits = []v1beta1.Trait{{Type: "stamp@v1"}}
		s.create(app)
		s.equal("the stamp", "old", s.waitText("stamped", "three").Data["stamp"])
	})
	s.run("a wrong type is one line in status (7014)", func(s *scene) {
		app := s.app("mistyped", "note")
		app.Spec.Components[0].Traits = []v1beta1.Trait{{Type: "scaler", Properties: &runtime.RawExtension{Raw: []byte(`{"replicas":"many"}`)}}}
		s.create(s.trait("scaler", "parameter: replicas: *1 | int\npatch: spec: replicas: parameter.replicas"), app)
		env.WaitFor(s, app, "the fault", func() bool {
			return strings.HasSuffix(app.Status.Conditions.Get(v1beta1.ConditionReady).Message, `component "mistyped", trait "scaler": replicas: expected int, got "many"`)
		})
	})
	s.run("a missing revision is reported, and its arrival wakes the Application", func(s *scene) {
		app := s.app("early", "note@v4")
		s.create(app)
		s.waitUnparsed(app, `"note@v4"`, "v1, v2, v3")
		held := s.proxy.Hold(s, func(r testenv.Request) bool { return r.Resource == "definitionrevisions" && r.Verb == "create" })
		env.Update(s, note, func() { note.Spec.Schematic = cue(noteSaying("four")) })
		held.WaitHits(s, 1)
		s.manager.WaitIdle(s, 1)
		held.Lift()
		s.waitText("early", "four")
	})
	s.run("autoUpdate follows a partial version", func(s *scene) {
		library := s.note("library", "counted")
		publish := func(version string) {
			s.revise(library, func() { library.Spec.Version, library.Spec.Schematic = version, cue(noteSaying(version)) })
		}
		publish("2.9.0")
		fixed := s.app("fixed", "library@v2")
		s.create(fixed, autoUpdating(s.app("auto", "library@v2", "library@v2.9", "library@v2.9.0", "library@v1")))
		s.waitUnparsed(fixed, "v1, v2.9.0")
		for _, version := range []string{"2.10.0", "3.0.0", "2.9.1"} {
			publish(version)
		}
		s.waitText("auto-1", "2.9.1")
		s.waitText("auto", "2.10.0")
		s.waitText("auto-2", "2.9.0")
		s.waitText("auto-3", "counted")
	})
}

// KubeVela's report 7163.
func TestADefinitionEditReachesOnlyThoseWithAutoUpdate(t *testing.T) {
	s := newScene(t, "--kube-api-qps=1000", "--kube-api-burst=1000")
	note := s.note("note", "old")
	var apps []*v1beta1.Application
	for i := range 20 {
		app := s.app(fmt.Sprintf("still-%d", i), "note")
		if i < 5 {
			app = autoUpdating(s.app(fmt.Sprintf("auto-%d", i), "note"))
		}
		s.create(app)
		apps = append(apps, app)
	}
	for _, app := range apps {
		s.waitRunning(app)
	}
	s.settle()

	requests := s.record()
	s.say(note, "new")
	for _, app := range apps[:5] {
		s.waitText(app.Name, "new")
	}
	s.settle()
	s.requireNoWrite(requests().Filter(func(r testenv.Request) bool { return strings.Contains(r.Name, "still-") }))
	for _, app := range apps[5:] {
		s.waitText(app.Name, "old")
	}
}

func TestWhatASnapshotHolds(t *testing.T) {
	s := newScene(t)
	s.note("note", "one", "two")
	for _, definition := range []catalog.Definition{
		catalog.View(s.policy("quota", "")), catalog.View(s.policy("topology", "")),
		catalog.View(s.step("deploy", "")), catalog.View(s.step("notify", "")), catalog.View(s.step("suspend", "")),
	} {
		s.create(definition.Object)
		s.waitSynced(definition.Object)
	}
	own := s.component("note", noteSaying("own"))
	own.Namespace = env.Namespace(s)
	s.create(own)
	s.waitSynced(own)

	app := s.app("app", "note@v2", "note@v1")
	app.Namespace = own.Namespace
	app.Spec.Policies = []v1beta1.ApplicationPolicy{{Type: "quota@v1"}, {Type: "topology"}, {Type: "override"}}
	app.Spec.Workflow = &v1beta1.ApplicationWorkflow{Steps: []v1alpha1.Step{
		{SubStep: v1alpha1.SubStep{Type: "deploy"}}, {SubStep: v1alpha1.SubStep{Type: "suspend"}},
		{SubStep: v1alpha1.SubStep{Type: "step-group"}, SubSteps: []v1alpha1.SubStep{{Name: "tell", Type: "notify@v1"}}},
	}}
	definitions := catalog.New(env.Client, s.namespace)
	found, err := definitions.Resolve(s.Context(), app)
	testenv.Must(s, err)
	s.equal("the first variant", noteSaying("two"), found.ComponentDefinitions["note"].Spec.Schematic.CUE.Template)
	s.equal("the second, from the own namespace", noteSaying("own"), found.ComponentDefinitions["note@v1"].Spec.Schematic.CUE.Template)
	s.equal("policies", []string{"quota", "topology"}, slices.Sorted(maps.Keys(found.PolicyDefinitions)))
	s.equal("steps", []string{"deploy", "notify@v1"}, slices.Sorted(maps.Keys(found.WorkflowStepDefinitions)))
	s.equal("types", []string{"deploy", "note", "notify", "override", "quota", "topology"}, catalog.TypesOf(&app.Spec))

	app.Spec.Workflow.Steps[2].SubSteps[0].Type = "note@v1" // a component's revision
	_, err = definitions.Resolve(s.Context(), app)
	s.equal("the error", fmt.Sprintf(`step "tell": WorkflowStepDefinition "note@v1" not found in namespace %s or %s: "note" has no revisions`,
		app.Namespace, s.namespace), fmt.Sprint(err))
}
