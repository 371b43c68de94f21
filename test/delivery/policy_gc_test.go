package delivery_test

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

const gc = "garbage-collect"

func TestPolicyGarbageCollectStrategies(t *testing.T) {
	s := newScene(t)
	s.run("onAppDelete", func(s *scene) {
		key := func(value string) v1beta1.Component {
			return objects("key", secret("key", `stringData: {key: `+value+`}`))
		}
		app := s.deliverUnder(ruleFor(gc, "web, key", "strategy: onAppDelete"), web("web", "web:1"), key("one"), note("note", ""))
		s.release(app, web("web", "web:2"), key("two"), note("note", ""))
		root := s.rootTracker(app)
		s.equal("the root tracker's name", "app-"+s.namespace, root.Name)
		s.equal("its objects", []string{"Deployment/web", "Secret/key", "Service/web"}, s.tracked(*root))
		s.equal("a Secret's manifest in it", true, s.entry(root, "Secret").Raw == nil)
		s.equal("objects in status", []string{"ConfigMap/note", "Deployment/web", "Secret/key", "Service/web"}, appliedNames(app))
		env.SetDeploymentReady(s, s.namespace, "web", false)
		s.waitPhase(app, v1beta1.PhaseUnhealthy)

		deployment := read(s, s.deployment("web"))
		s.rewrite(app, nil, note("other", ""))
		s.waitRunning(app)
		s.requireKept(deployment)
		s.equal("objects", []string{"ConfigMap/other", "Deployment/web", "Secret/key", "Service/web"}, s.owned(app))
		s.requireRecreated(s.secret("key"))
		s.equal("the repaired Secret", "two", string(read(s, s.secret("key")).Data["key"]))
		s.remove(app)
		s.equal("Secrets left", 0, len(s.secretsHere()))
	})
	s.run("never", func(s *scene) {
		app := s.deliverUnder(ruleFor(gc, "kept", "strategy: never"), note("kept", ""), note("note", ""))
		kept := read(s, s.configMap("kept"))
		s.equal("skipGC", true, s.entry(s.rootTracker(app), "ConfigMap").SkipGC)
		s.forceDelete(s.rootTracker(app))
		s.waitStatus(app, "the root tracker to come back", func() bool { return s.rootTracker(app) != nil })
		s.rewrite(app, nil, note("note", ""))
		s.waitRunning(app)
		s.equal("the owner", "app", s.ownerOf(kept))
		s.remove(app)
		s.requireReleased(kept)
	})
	s.run("a strategy is lifted by a release that still has the object", func(s *scene) {
		app := s.deliverUnder(ruleFor(gc, "note", "strategy: never"), note("note", ""))
		s.rewrite(app, nil, note("note", ""))
		s.waitRunning(app)
		s.equal("trackers", 1, len(s.trackers(app)))
		s.delete(app)
		env.WaitGone(s, app, s.configMap("note"))
	})
	s.run("orphan", func(s *scene) {
		app := s.deliverUnder(ruleFor(gc, "kept", "propagation: orphan"), note("kept", ""), note("note", ""))
		kept := read(s, s.configMap("kept"))
		s.rewrite(app, nil, note("note", ""))
		s.waitRunning(app)
		s.requireReleased(kept)
	})
	s.run("cascading", func(s *scene) {
		app := s.deliverUnder(ruleFor(gc, "parent", "propagation: cascading"), note("parent", ""), note("plain", ""))
		requests := s.record()
		s.remove(app)
		background := map[string]bool{}
		for _, r := range requests().Filter(changesTo("configmaps")) {
			background[r.Name] = containsAll(string(r.Body), []string{string(metav1.DeletePropagationBackground)})
		}
		s.equal("deletes in the background", map[string]bool{"parent": true, "plain": false}, background)
	})
	s.run("steps", func(s *scene) {
		app := s.deliverApp(inSteps(withPolicies(s.app("app", note("orphan", ""), note("plain", "")), ruleFor(gc, "orphan, made", "strategy: never")),
			stepDelivering("orphan"), stepDelivering("plain"), s.stepApplying("write", configMap("made", "{}")),
			s.stepDeleting("ConfigMap", "orphan"), s.stepDeleting("ConfigMap", "plain")))
		s.equal("the plain object", false, s.exists(s.configMap("plain")))
		s.requireReleased(read(s, s.configMap("orphan")))
		s.requireNoMarkForVelaCore(app, "orphan")
		made := read(s, s.configMap("made"))
		s.remove(app)
		s.requireReleased(made)
	})

	// vela-core lists such an object in the root tracker alone.
	app := s.deliverUnder(ruleFor(gc, "web", "strategy: onAppDelete"), web("web", "web:1"))
	s.requireQuiet()
	s.whileStopped(func() {
		current, root := s.waitTracked(app), s.rootTracker(app)
		env.Update(s, current, func() { current.Spec.ManagedResources = nil })
		env.Update(s, root, func() {
			for i := range root.Spec.ManagedResources {
				root.Spec.ManagedResources[i].FieldPath = ""
			}
		})
		env.UpdateStatus(s, app, func() { app.Status.AppliedResources = nil })
		env.SetDeploymentReady(s, s.namespace, "web", false)
	})
	s.waitPhase(app, v1beta1.PhaseUnhealthy)
	s.equal("objects in status", []string{"Deployment/web", "Service/web"}, appliedNames(app))
	s.requireRecreated(s.service("web"))
}

// requireNoMarkForVelaCore checks that vela-core, which deletes whatever a tracker marks as deleted, would leave an object.
func (s *scene) requireNoMarkForVelaCore(app *v1beta1.Application, name string) {
	s.Helper()
	for _, tracker := range s.trackers(app) {
		if slices.ContainsFunc(s.entries(&tracker), func(e v1beta1.ManagedResource) bool { return e.Name == name && (e.Deleted || e.Raw != nil) }) {
			s.Fatalf("%s would have %s deleted or written", tracker.Name, name)
		}
	}
}

func TestPolicyGarbageCollectSettings(t *testing.T) {
	s := newScene(t, "--application-revision-limit=2")
	s.run("order", func(s *scene) {
		app := s.deliverUnder(policyOf(gc, `{order: dependency}`), note("base", ""), after(note("middle", ""), "base"), after(note("top", ""), "middle"), note("apart", ""))
		top, middle, base := s.configMap("top"), read(s, s.configMap("middle")), read(s, s.configMap("base"))
		s.patch(top, `{"metadata":{"finalizers":["example.com/hold"]}}`)
		s.delete(app)
		s.waitMessage(app, "Waiting for ConfigMap top")
		s.equal("an independent object", false, s.exists(s.configMap("apart")))
		s.requireKept(middle, base)
		requests := s.record()
		s.patch(top, `{"metadata":{"finalizers":null}}`)
		s.waitRemoved(app)
		deletes := requests().Filter(changesTo("configmaps"))
		s.equal("the order", []string{"middle", "base"}, []string{deletes[0].Name, deletes[len(deletes)-1].Name})
	})
	s.run("applicationRevisionLimit", func(s *scene) {
		app := s.deliverUnder(policyOf(gc, `{applicationRevisionLimit: 1}`), note("note", "one"))
		s.release(app, note("note", "two"))
		s.release(app, note("note", "three"))
		s.equal("revisions", []string{"app-v2", "app-v3"}, namesOf(s.revisions(app)))
	})
	for name, policies := range map[string][]v1beta1.ApplicationPolicy{
		"a limit that is misspelt":              {policyOf(gc, `{applicationRevisonLimit: 9}`)},
		"a limit that an unfinished edit drops": nil,
	} {
		s.run(name+" deletes no revision", func(s *scene) {
			app := s.deliverUnder(policyOf(gc, `{applicationRevisionLimit: 9}`), note("note", "1"))
			for _, text := range []string{"2", "3", "4"} {
				s.release(app, note("note", text))
			}
			s.rewrite(app, policies, note("note", "5"), web("web", "web:1"))
			s.waitStatus(app, "the new revision", func() bool { return app.Status.LatestRevision.Name == "app-v5" })
			s.settle()
			s.equal("revisions", 5, len(s.revisions(app)))
		})
	}
	s.run("keepLegacyResource", func(s *scene) {
		app := s.deliverUnder(policyOf(gc, `{keepLegacyResource: true}`), note("first", ""), note("always", ""))
		s.release(app, note("second", ""), note("always", ""))
		s.release(app, note("always", ""))
		s.equal("objects", []string{"ConfigMap/always", "ConfigMap/first", "ConfigMap/second"}, s.owned(app))
		s.settle()
		requests := s.record()
		s.annotate(app, "example.com/look", "again")
		s.settle()
		s.requireNone("write to what is kept", requests().Filter(writesTo("resourcetrackers", "configmaps")))
		s.delete(s.configMap("first"))
		s.waitStatus(app, "its tracker to go", func() bool { return len(s.trackers(app)) == 2 })
		s.remove(app)
	})
	s.run("deleting a tracker under keepLegacyResource", func(s *scene) {
		app := s.deliverUnder(policyOf(gc, `{keepLegacyResource: true}`), note("first", ""), note("old", ""), note("always", ""))
		s.release(app, note("second", ""), volumeClaim("slow"), note("old", ""), note("always", ""))
		s.release(app, note("third", ""), note("always", ""))
		tracker := func(version string) client.Object {
			return &v1beta1.ResourceTracker{ObjectMeta: metav1.ObjectMeta{Name: app.Name + "-" + version + "-" + s.namespace}}
		}
		claim := s.readClaim()
		s.delete(tracker("v2"))
		env.WaitGone(s, s.configMap("second"))
		s.confirmClaim(app, claim)
		env.WaitGone(s, tracker("v2"))
		s.equal("objects", []string{"ConfigMap/always", "ConfigMap/first", "ConfigMap/old", "ConfigMap/third"}, s.owned(app))

		// The controller first sees this deletion when the tracker is no longer the current one.
		s.patch(app, `{"metadata":{"labels":{"controller.core.oam.dev/pause":"true"}}}`)
		s.settle()
		s.delete(tracker("v3"))
		env.Update(s, app, func() {
			app.Spec.Components = []v1beta1.Component{note("always", "")}
			delete(app.Labels, oam.LabelPause)
		})
		s.waitRunning(app)
		s.delete(tracker("v4"))
		s.delete(tracker("v1"))
		env.WaitGone(s, tracker("v1"), tracker("v3"), tracker("v4"))
		s.equal("objects", []string{"ConfigMap/always", "ConfigMap/third"}, s.owned(app))
		s.remove(app)
	})
	s.run("continueOnFailure", func(s *scene) {
		policy := policyOf(gc, `{continueOnFailure: true}`)
		app := s.deliverUnder(policy, web("web", "web:1"), after(note("later", "one"), "web"), note("dropped", ""),
			objects("pair", configMap("left", "{}"), configMap("right", "{}")))
		later := read(s, s.configMap("later"))
		s.rewrite(app, []v1beta1.ApplicationPolicy{policy, policyOf("release", `{deadline: 1s}`)},
			web("web", "web:typo"), after(note("later", "two"), "web"), objects("pair", configMap("left", "{}")))
		s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
		env.WaitGone(s, s.configMap("dropped"), s.configMap("right"))
		s.requireKept(later)
		s.requireRecreated(later)
		s.remove(app)
	})
}

func TestPolicyFaultsTurnNoProtectionOff(t *testing.T) {
	s := newScene(t)
	s.run("the wrong type", func(s *scene) {
		const fault = "expected string, got array"
		app := s.deliver("app", note("note", ""))
		kept := read(s, s.configMap("note"))
		s.rewrite(app, []v1beta1.ApplicationPolicy{ruleFor(gc, "note", "strategy: [never]")}, note("other", ""))
		s.waitMessage(app, `policy "garbage-collect"`, fault)
		s.requireRecreated(kept)
		s.delete(app)
		s.waitMessage(app, "nothing is deleted until", fault)
		s.requireKept(kept)

		s.rewrite(app, []v1beta1.ApplicationPolicy{ruleFor(gc, "note", "strategy: never")}, note("other", ""))
		s.waitRemoved(app)
		s.requireReleased(kept)
	})
	s.run("a faulty policy that has delivered nothing", func(s *scene) {
		app := withPolicies(s.app("app", note("note", "")), ruleFor(gc, "note", "strategy: [never]"))
		s.create(app)
		s.waitMessage(app, "expected string")
		s.remove(app)
	})
	s.run("the policy and the revision are gone", func(s *scene) {
		app := s.deliverUnder(ruleFor(gc, "note", "propagation: orphan"), note("note", ""))
		kept := read(s, s.configMap("note"))
		env.Update(s, app, func() { app.Labels[oam.LabelPause], app.Spec.Policies = "true", nil })
		s.settle()
		s.delete(s.revision("app-v1"))
		s.delete(app)
		requests := s.record()
		env.Update(s, app, func() { delete(app.Labels, oam.LabelPause) })
		s.waitRemoved(app)
		s.requireReleased(kept)
		s.requireNone("delete", requests().Filter(func(r testenv.Request) bool { return r.Resource == "configmaps" && !notDelete(r) }))
	})
}
