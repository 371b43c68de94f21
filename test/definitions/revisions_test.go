package definitions_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/store/catalog"
	"mizzen.dev/mizzen/test/testenv"
)

const annotationRevisionName = "definitionrevision.oam.dev/name"

func TestEachKindGetsRevisionsAndSchemas(t *testing.T) {
	s := newScene(t)
	for _, tc := range []struct {
		definition  client.Object
		kind, label string
	}{
		{s.component("c", noteSaying("one")), "Component", "componentdefinition.oam.dev/name"},
		{s.trait("t", noteSaying("one")), "Trait", "trait.oam.dev/name"},
		{s.policy("p", noteSaying("one")), "Policy", "policydefinition.oam.dev/name"},
		{s.step("s", noteSaying("one")), "WorkflowStep", "workflowstepdefinition.oam.dev/name"},
	} {
		s.run(tc.kind, func(s *scene) {
			name, prefix := tc.definition.GetName(), strings.ToLower(tc.kind)+"-schema-"
			s.create(tc.definition)
			s.waitSynced(tc.definition)
			s.say(tc.definition, "two")

			status, second := catalog.View(tc.definition).Status, read(s, s.revision(name+"-v2"))
			s.equal("latestRevision", &v1beta1.RevisionReference{Name: name + "-v2", Revision: 2, RevisionHash: second.Spec.RevisionHash}, status.LatestRevision)
			s.equal("configMapRef", prefix+name, status.ConfigMapRef)
			s.equal("the revision's type", tc.kind, string(second.Spec.DefinitionType))
			s.equal("the revision's labels", map[string]string{labelScene: s.namespace, tc.label: name}, second.Labels)
			s.equal("the revision's owners", []metav1.OwnerReference{}, second.OwnerReferences)
			first, _ := catalog.HeldBy(read(s, s.revision(name+"-v1")))
			s.equal("the first revision's template", noteSaying("one"), first.Template())

			s.waitSchema(prefix+name+"-v1", `"one"`)
			for _, owner := range []client.Object{tc.definition, second} {
				schema := s.waitSchema(prefix+owner.GetName(), `"two"`)
				s.equal("whether its owner controls "+schema.Name, true, metav1.IsControlledBy(schema, owner))
				s.equal("the labels of "+schema.Name,
					map[string]string{labelScene: s.namespace, "definition.oam.dev": "schema", "definition.oam.dev/name": owner.GetName()}, schema.Labels)
			}
		})
	}
	s.equal("the revisions that the metrics put down to this controller", 8.0, s.manager.Metrics(s).Sum(
		"kubevela_controller_client_request_time_seconds", "controller=definition", "verb=Create", "kind=DefinitionRevision"))
	s.requireQuietRestart()
	for _, watch := range s.proxy.Requests().Filter(func(r testenv.Request) bool { return r.Resource == "configmaps" && r.Name == "" }) {
		isNarrow := slices.Contains([]string{"definition.oam.dev=schema", "config.oam.dev/type=vela-core-http-deny"}, watch.Query.Get("labelSelector"))
		s.equal("whether "+watch.String()+" is narrowed", true, isNarrow || watch.Query.Get("limit") == "1")
	}
}

func TestCountedRevisions(t *testing.T) {
	s := newScene(t)
	s.run("an edit of metadata makes none, and going back to an old spec makes one", func(s *scene) {
		note := s.note("edited", "one", "two")
		env.Update(s, note, func() { note.Annotations = map[string]string{"team": "a"} })
		s.settle()
		s.waitRevisions("edited", "v1", "v2")
		s.say(note, "one")
		s.waitRevisions("edited", "v1", "v2", "v3")
	})
	s.run("a deleted latest revision comes back, and controls its schema", func(s *scene) {
		note := s.note("deleted", "one", "two")
		gone := read(s, s.revision("deleted-v2"))
		s.delete(gone)
		back, schema := read(s, s.revision("deleted-v2")), s.configMap("component-schema-deleted-v2")
		s.equal("the revision", gone.Spec, back.Spec)
		env.WaitFor(s, schema, "the new owner", func() bool { return metav1.IsControlledBy(schema, back) })
		s.equal("the latest revision", "deleted-v2", read(s, note).Status.LatestRevision.Name)
	})
	s.run("a status that cannot be saved makes no second revision", func(s *scene) {
		note := s.note("unsaved", "one")
		refusal := s.proxy.Fail(s, http.StatusInternalServerError, func(r testenv.Request) bool { return r.Subresource == "status" })
		env.Update(s, note, func() { note.Spec.Schematic = cue(noteSaying("two")) })
		refusal.WaitHits(s, 3)
		refusal.Lift()
		env.WaitFor(s, note, "the second revision", func() bool { return note.Status.LatestRevision.Name == "unsaved-v2" })
		s.waitRevisions("unsaved", "v1", "v2")
	})
	s.run("two kinds of one name do not share a revision", func(s *scene) {
		s.note("twin", "component")
		trait := s.trait("twin", noteSaying("trait"))
		s.create(trait)
		s.waitSynced(trait)
		s.equal("the trait's revision", "twin-v2", trait.Status.LatestRevision.Name)
		s.equal("the type of the first", v1beta1.DefinitionComponent, read(s, s.revision("twin-v1")).Spec.DefinitionType)
	})
	s.run("a definition made anew adopts what is left of the old one", func(s *scene) {
		old := s.note("reborn", "one", "two")
		s.create(s.app("reborn", "reborn@v2"))
		s.delete(old)
		note := s.note("reborn", "two")
		s.equal("the latest revision", "reborn-v2", note.Status.LatestRevision.Name)
		s.equal("its annotations", map[string]string{}, read(s, s.revision("reborn-v2")).Annotations)
		s.waitRunning(s.app("reborn"))
		s.equal("whether it controls the schema", true, metav1.IsControlledBy(read(s, s.configMap("component-schema-reborn")), note))
	})
	s.run("a name may be too long for a label", func(s *scene) {
		name := strings.Repeat("long", 20)
		s.note(name, "one", "two")
		s.waitRevisions(name, "v1", "v2")
	})
	s.requireQuietRestart()
}

func TestTheNameOfALostRevisionIsNotGivenToAnotherSpec(t *testing.T) {
	s := newScene(t)
	note := s.note("note", "one")
	s.manager.Stop(s)
	s.delete(s.revision("note-v1"))
	env.Update(s, note, func() { note.Spec.Schematic = cue(noteSaying("two")) })
	s.start()
	s.waitRevisions("note", "v2")
}

func TestNamedRevisions(t *testing.T) {
	s := newScene(t)
	s.run("by spec.version, and never rewritten", func(s *scene) {
		note := s.component("versioned", noteSaying("one"))
		note.Spec.Version = "1.0.0"
		s.create(note)
		s.waitSynced(note)
		first := read(s, s.revision("versioned-v1.0.0"))

		env.Update(s, note, func() { note.Spec.Schematic = cue(noteSaying("two")) })
		s.waitFault(note, "versioned-v1.0.0", "never rewritten", "spec.version")
		s.equal("the revision's version", first.ResourceVersion, read(s, s.revision(first.Name)).ResourceVersion)
		s.waitSchema("component-schema-versioned", `"two"`)
		s.waitSchema("component-schema-versioned-v1.0.0", `"one"`)

		s.revise(note, func() { note.Spec.Version = "1.1.0" })
		s.waitSynced(note)
		s.equal("the counter", int64(2), note.Status.LatestRevision.Revision)

		s.revise(note, func() { note.Spec.Version, note.Spec.Schematic = "1.0.0", cue(noteSaying("one")) })
		s.waitRevisions("versioned", "v1.0.0", "v1.1.0")
		s.waitSchema("component-schema-versioned", `"one"`)
	})
	s.run("also one that was replaced while the controller was busy", func(s *scene) {
		busy := s.proxy.Hold(s, func(r testenv.Request) bool { return r.Verb == "create" && r.Resource == "definitionrevisions" })
		s.create(s.component("first-in-line", noteSaying("one")))
		busy.WaitHits(s, 1)
		note := s.component("hurried", noteSaying("one"))
		note.Spec.Version = "1.0.0"
		s.create(note)
		env.Update(s, note, func() { note.Spec.Version, note.Spec.Schematic = "1.1.0", cue(noteSaying("two")) })
		busy.Lift()
		s.waitRevisions("hurried", "v1.0.0", "v1.1.0")
		s.waitSchema("component-schema-hurried-v1.0.0", `"one"`)
	})
	s.run("by annotation, with a number that counting then skips", func(s *scene) {
		note := s.component("annotated", noteSaying("one"))
		note.Annotations = map[string]string{annotationRevisionName: "2"}
		s.create(note)
		s.waitSynced(note)
		s.revise(note, func() { note.Annotations, note.Spec.Schematic = nil, cue(noteSaying("two")) })
		s.waitRevisions("annotated", "v2", "v3")
	})
	s.run("a version that breaks the rules is reported", func(s *scene) {
		note := s.component("unruly", noteSaying("one"))
		note.Spec.Version = "1.x"
		s.create(note)
		s.waitFault(note, `"1.x"`, "three integers")
		s.waitRevisions("unruly")
	})
	s.requireQuietRestart()
}

func TestWhichDefinitionsAreHandled(t *testing.T) {
	const documented = "definition.oam.dev/controller-version-require"
	annotations := map[string]map[string]string{
		"plain":            nil,
		"ours":             {annotationVersion: controllerVersion},
		"other":            {annotationVersion: "v0.0.1"},
		"documented-ours":  {documented: controllerVersion},
		"documented-other": {documented: "v0.0.1"},
	}
	for flag, want := range map[string]map[string]bool{
		"--ignore-definition-without-controller-version=false": {"plain": true, "ours": true, "documented-ours": true, "documented-other": true},
		"--ignore-definition-without-controller-version=true":  {"ours": true, "documented-ours": true},
	} {
		t.Run(flag, func(t *testing.T) {
			s := newScene(t, flag)
			for name := range annotations {
				definition := s.step(name, "")
				definition.Annotations = annotations[name]
				s.create(definition)
			}
			s.settle()
			for name := range annotations {
				s.equal("whether "+name+" has a revision", want[name], read(s, s.step(name, "")).Status.LatestRevision != nil)
			}
		})
	}
}

func TestOnlyTheMasterShardHandlesDefinitions(t *testing.T) {
	s := newScene(t, "--enable-sharding", "--shard-id=east")
	note, app := s.component("note", noteSaying("one")), s.app("app", "note")
	app.Labels[oam.LabelShard] = "east"
	s.create(note, app)
	s.waitRunning(app)
	s.manager.Stop(s)
	s.equal("status", v1beta1.DefinitionStatus{}, read(s, note).Status)

	s.start("--enable-sharding", "--shard-id=master")
	s.waitSynced(note)
}

func TestWorkloadDefinitionsAreGenerated(t *testing.T) {
	s := newScene(t, "--autogen-workload-definition=false")
	define := func(name, typ, apiVersion, kind string) {
		definition := s.component(name, noteSaying("one"))
		definition.Spec.Workload = v1beta1.WorkloadDescriptor{Type: typ, Definition: v1beta1.WorkloadKind{APIVersion: apiVersion, Kind: kind}}
		s.create(definition)
		s.waitSynced(definition)
	}
	generated := func() map[string]v1beta1.DefinitionReference {
		s.settle()
		var list v1beta1.WorkloadDefinitionList
		testenv.Must(s, env.Client.List(s.Context(), &list, client.InNamespace(s.namespace)))
		refs := map[string]v1beta1.DefinitionReference{}
		for _, workload := range list.Items {
			refs[workload.Name] = workload.Spec.DefinitionRef
		}
		return refs
	}
	define("untyped", "", "apps/v1", "Deployment")
	define("defaulted", "pods", "v1", "Pod")
	define("typed-otherwise", "autodetects.core.oam.dev", "batch/v1", "Job")
	s.equal("with the flag off", map[string]v1beta1.DefinitionReference{}, generated())

	s.manager.Stop(s)
	s.start()
	want := map[string]v1beta1.DefinitionReference{"deployments.apps": {Name: "deployments.apps", Version: "v1"}, "pods": {Name: "pods", Version: "v1"}}
	s.equal("with the flag on", want, generated())
	s.requireQuietRestart()

	pods := &v1beta1.WorkloadDefinition{ObjectMeta: s.named("pods")}
	s.delete(pods)
	read(s, pods)
	define("kind-not-served", "", "example.com/v1", "Widget")
}
