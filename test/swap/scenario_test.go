package swap_test

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/test/testenv"
)

// setUp creates what the Applications refer to.
func (s *site) setUp() {
	s.Helper()
	for _, name := range []string{shop, east, slow} {
		s.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for _, object := range testenv.Objects(s, s.scenarioFile("referred")) {
		s.create(in(shop, object))
	}
	s.install(s.scenarioFile("definitions"))
}

// populate leaves Applications in every state that a swap can meet, and their records in two codecs.
// It returns the controller, which is still running.
func (s *site) populate(start starter) *controller {
	s.Helper()
	s.setUp()
	c := start(uncompressed, "--enable-leader-election=false")
	s.waitFor(in(testenv.SystemNamespace, &v1beta1.DefinitionRevision{ObjectMeta: named("note-v1")}), "the pinned revision", func() bool { return true })
	s.release("first")
	s.stop(c)

	c = start()
	note := in(testenv.SystemNamespace, &v1beta1.ComponentDefinition{ObjectMeta: named("note")})
	s.env.Update(s, note, func() {
		note.Spec.Schematic.CUE.Template = strings.Replace(note.Spec.Schematic.CUE.Template, `"first"`, `"second"`, 1)
	})
	s.release("second")
	following := configMap("following")
	s.waitFor(following, "the new edition", func() bool { return following.Data["edition"] == "second" })
	s.steer("terminated", workflow.Terminate)
	s.waitPhase(application("terminated"), v1beta1.PhaseWorkflowTerminated)

	held := configMap("held")
	s.patch(held, types.MergePatchType, `{"metadata":{"finalizers":["example.com/hold"]}}`)
	s.delete(application("half-deleted"))
	s.env.WaitGone(s, configMap("gone"))
	s.waitFor(held, "its deletion to begin", func() bool { return held.DeletionTimestamp != nil })
	s.waitPhase(application("half-deleted"), v1beta1.PhaseDeleting)
	s.settle(c)
	return c
}

// editWithoutRuns gives Applications new generations in each way that starts no run. Under vela-core it would delete their objects.
func (s *site) editWithoutRuns(mizzen *controller) {
	s.Helper()
	before := s.stored()
	setType := func(name, typ string) {
		s.patch(application(name), types.JSONPatchType, fmt.Sprintf(`[{"op":"replace","path":"/spec/components/0/type","value":%q}]`, typ))
	}
	for _, app := range s.applications() {
		if generation := app.Generation; app.DeletionTimestamp == nil {
			s.patch(&app, types.JSONPatchType, `[{"op":"add","path":"/spec/components/0/dependsOn","value":[]}]`)
			s.equal("the generation of "+app.Name, generation+1, app.Generation)
			s.waitPhase(&app, app.Status.Phase)
		}
	}
	s.patch(application("published"), types.JSONPatchType, `[{"op":"replace","path":"/spec/components/0/properties/text","value":"unpublished"}]`)
	s.waitPhase(application("published"), v1beta1.PhaseRunning)
	for _, name := range []string{"behind", "pinned"} {
		setType(name, "mistyped")
		s.waitPhase(application(name), v1beta1.PhaseRendering)
	}
	setType("behind", "note")
	s.waitPhase(application("behind"), v1beta1.PhaseRunning)
	s.settle(mizzen)
	s.equal("the runs after edits that start none", before.runs(s), s.stored().runs(s))
}

// carryOn takes each Application further, as its users would after a swap.
func (s *site) carryOn(c *controller) {
	s.Helper()
	before := s.stored()
	if !c.isMizzen { // or it would ignore the edit, and so delete the objects
		s.patch(application("rewritten"), types.MergePatchType, `{"metadata":{"annotations":{"`+oam.AnnotationAutoRevision+`":"true"}}}`)
	}
	s.release("third")
	s.steer("suspended", resume)
	s.delete(application("owner"))
	s.patch(configMap("held"), types.MergePatchType, `{"metadata":{"finalizers":null}}`)
	s.prompt = append(s.prompt, slow)
	s.waitPhase(in(slow, application("waiting")), v1beta1.PhaseRunning)
	s.waitPhase(application("suspended"), v1beta1.PhaseRunning)
	s.env.WaitGone(s, application("owner"), application("half-deleted"), configMap("held"), configMap("extra"), configMap("dropped"), configMap("spared"))
	s.settle(c)

	after := s.stored()
	for key, uid := range after.workloads(uidOf) {
		if old, existed := before.workloads(uidOf)[key]; existed && old != uid {
			s.Errorf("%s was made anew", key)
		}
	}
	for name, text := range map[string]string{
		"after": "two", "before": "written", "kept": "one", "common": "owner", "published": "three", "once": "three", "rewritten": "three", "audit": "added",
	} {
		s.equal("the text of "+name, text, read(s, configMap(name)).Data["text"])
	}
	s.equal("the pinned note", map[string]string{"text": "three", "edition": "first"}, read(s, configMap("pinned")).Data)
	s.equal("the note that was behind", map[string]string{"text": "three", "edition": "second"}, read(s, configMap("behind")).Data)
	s.equal("the owner of what was shared", "sharer", read(s, configMap("common")).Labels[oam.LabelAppName])
	far := read(s, in(east, deployment("far")))
	s.equal("the placed workload", []any{"far:3", int32(3)}, []any{far.Spec.Template.Spec.Containers[0].Image, *far.Spec.Replicas})
	s.equal("the steps before the suspension", before.runs(s)["shop/suspended"].Steps[:2], after.runs(s)["shop/suspended"].Steps[:2])
	s.equal("the terminated run", before.runs(s)["shop/terminated"], after.runs(s)["shop/terminated"])
	s.equal("the pods that were waited for", before.workloads(contentOf)["Deployment slow/slow"], after.workloads(contentOf)["Deployment slow/slow"])

	web := read(s, deployment("web")).Spec.Template.Spec.Containers[0]
	s.equal("the environment", []corev1.EnvVar{{Name: "KEPT", Value: "b"}}, web.Env)
	s.equal("the resources", corev1.ResourceRequirements{}, web.Resources)
	if c.isMizzen { // vela-core never removes a key
		s.equal("the ConfigMap's data", map[string]string{"kept": "b"}, read(s, configMap("settings")).Data)
		s.equal("the Secret's data", map[string][]byte{"kept": []byte("b")}, read(s, secret("login")).Data)
	}
}

// requireRepair deletes objects whose manifests only the records have.
func (s *site) requireRepair(objects ...client.Object) {
	s.Helper()
	before := s.stored().workloads(contentOf)
	for _, object := range objects {
		uid := read(s, object).GetUID()
		s.delete(object)
		s.waitFor(object, "it to be back", func() bool { return object.GetUID() != uid })
	}
	s.equal("the objects after repair", before, s.stored().workloads(contentOf))
}

// tearDown deletes every Application, which must leave no record, and no object but those that are spared.
func (s *site) tearDown() {
	s.Helper()
	apps := s.applications()
	for i := range apps {
		s.delete(&apps[i])
	}
	for i := range apps {
		s.env.WaitGone(s, &apps[i])
	}
	var left []string
	for key, object := range s.stored() {
		// The garbage collector, which these tests lack, would take what has an owner.
		if isRecord(object) || isWorkload(object) && len(object.GetOwnerReferences()) == 0 {
			left = append(left, key)
		}
	}
	slices.Sort(left)
	s.equal("what is left", []string{"ConfigMap shop/kept", "ConfigMap shop/source"}, left)
}
