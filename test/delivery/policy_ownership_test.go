package delivery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// sharer wants the ConfigMap "common" to hold its own name.
func (s *scene) sharer(name string) *v1beta1.Application {
	return withPolicies(s.app(name, note("common", name)), ruleFor("shared-resource", "common", ""))
}

func (s *scene) sharers() []string {
	s.Helper()
	list := read(s, s.configMap("common")).Annotations[oam.AnnotationSharedBy]
	return strings.FieldsFunc(strings.ReplaceAll(list, s.namespace+"/", ""), func(r rune) bool { return r == ',' })
}

func TestPolicySharedResource(t *testing.T) {
	s := newScene(t)
	s.run("the owner writes, and the last one deletes", func(s *scene) {
		first, second, third := s.deliverApp(s.sharer("first")), s.deliverApp(s.sharer("second")), s.deliverApp(s.sharer("third"))
		common := read(s, s.configMap("common"))
		s.equal("sharers", []string{"first", "second", "third"}, s.sharers())
		s.release(second, note("common", "second, edited"))
		s.equal("text", "first", s.text("common"))
		s.release(first, objects("common", configMap("common", `{text: edited, extra: first}`)))
		s.equal("text", "edited", s.text("common"))
		s.equal("sharers after the owner's release", []string{"first", "second", "third"}, s.sharers())

		s.remove(first)
		s.waitText("common", "second, edited")
		s.equal("the heir's content", map[string]string{"text": "second, edited"}, read(s, s.configMap("common")).Data)
		s.equal("the heir", "second", s.ownerOf(common))
		s.release(third, note("own", ""))
		s.equal("sharers", []string{"second"}, s.sharers())
		s.requireKept(common)
		s.delete(second)
		env.WaitGone(s, second, common)
	})
	s.run("all at once", func(s *scene) {
		var apps []*v1beta1.Application
		var names []string
		hold := s.proxy.Hold(s, changesTo("configmaps"))
		for i := range 8 {
			names = append(names, fmt.Sprintf("app-%d", i))
			apps = append(apps, s.sharer(names[i]))
			s.create(apps[i])
		}
		hold.WaitHits(s, 2)
		hold.Lift()
		requireAllShare := func() {
			testenv.Eventually(s, "all to share the owner's content", func() error {
				if !s.exists(s.configMap("common")) {
					return fmt.Errorf("it is missing")
				}
				if got := s.sharers(); !slices.Equal(names, slices.Sorted(slices.Values(got))) || s.text("common") != got[0] {
					return fmt.Errorf("%v share the text %q", got, s.text("common"))
				}
				return nil
			})
		}
		requireAllShare()
		s.delete(s.configMap("common"))
		requireAllShare()

		common, last := read(s, s.configMap("common")), s.sharers()[7]
		for _, app := range apps {
			if app.Name != last {
				s.delete(app)
			}
		}
		s.waitText("common", last)
		s.requireKept(common)
		s.equal("sharers", []string{last}, s.sharers())
	})
	s.run("one joins as the last leaves", func(s *scene) {
		first := s.deliverApp(s.sharer("first"))
		common := read(s, s.configMap("common"))
		hold := s.proxy.Hold(s, func(r testenv.Request) bool { return r.Resource == "configmaps" && !notDelete(r) })
		s.delete(first)
		hold.WaitHits(s, 1)
		s.deliverApp(s.sharer("second"))
		hold.Lift()
		s.waitText("common", "second")
		s.requireKept(common)
	})
	s.run("both need the policy", func(s *scene) {
		first := s.deliver("first", note("common", "first"))
		second := s.sharer("second")
		s.create(second)
		s.waitMessage(second, "is not sharable")
		s.rewrite(first, second.Spec.Policies, note("common", "first"))
		s.waitRunning(second)
		s.waitMessage(s.submit("third", note("common", "third")), "is managed by other application")
	})
	s.run("the owner stops offering it", func(s *scene) {
		app := s.deliverApp(s.sharer("first"))
		s.rewrite(app, nil, note("common", "first"))
		s.waitRunning(app)
		s.equal("sharers", []string{}, s.sharers())
	})
	s.run("a step's delete", func(s *scene) {
		first := s.deliverApp(s.sharer("first"))
		s.deliverApp(s.sharer("second"))
		common := read(s, s.configMap("common"))
		remove := s.stepDeleting("ConfigMap", "common")
		env.Update(s, first, func() { inSteps(first, stepDelivering("common"), remove) })
		s.waitRunning(first)
		s.waitText("common", "second")
		s.settle()
		s.requireKept(common)
		s.equal("sharers", []string{"second"}, s.sharers())
		s.requireNoMarkForVelaCore(first, "common")
	})
	s.run("no sharer recreates it", func(s *scene) {
		first := s.sharer("first")
		first.Spec.Policies = append(first.Spec.Policies, ruleFor("resource-update", "common", "strategy: {recreateFields: [data]}"))
		s.deliverApp(first)
		s.deliverApp(s.sharer("second"))
		common := read(s, s.configMap("common"))
		s.edit(first, note("common", "edited"))
		s.waitMessage(first, "cannot be recreated", "second shares it")
		s.requireUntouched(common)
	})

	s.deliverApp(s.sharer("first"))
	s.deliverApp(s.sharer("second"))
	s.requireQuiet()
}

func TestPolicyTakeOver(t *testing.T) {
	s := newScene(t)
	takeOver := ruleFor("take-over", "note", "")
	s.run("an unowned object", func(s *scene) {
		unowned, other := s.foreignNote("note", nil), s.foreignNote("other", nil)
		app := s.deliverUnder(takeOver, note("note", "ours"))
		s.equal("text", "ours", s.text("note"))
		s.requireKept(unowned)
		s.edit(app, note("note", "ours"), note("other", "ours"))
		s.waitMessage(app, "other", unownedMessage)
		s.delete(app)
		env.WaitGone(s, app, unowned)
		s.requireUntouched(other)
	})
	s.run("another Application's", func(s *scene) {
		s.deliver("first", note("note", "theirs"))
		app := withPolicies(s.app("app", note("note", "ours")), takeOver)
		s.create(app)
		s.waitMessage(app, "is managed by other application")
	})
	s.run("by a step", func(s *scene) {
		unowned := s.foreignNote("note", nil)
		s.deliverApp(inSteps(withPolicies(s.app("app", note("unused", "")), takeOver), s.stepApplying("write", configMap("note", `{text: ours}`))))
		s.equal("the owner", "app", s.ownerOf(unowned))
	})
	s.run("a rollback gives it back", func(s *scene) {
		unowned := s.foreignNote("note", nil)
		app := s.deliver("app", web("web", "web:1"))
		s.rewrite(app, []v1beta1.ApplicationPolicy{takeOver, policyOf("release", `{deadline: 1s, rollback: true}`)}, web("web", "web:typo"), note("note", "ours"))
		s.waitMessage(app, "Rolled back")
		s.waitStatus(app, "the failed run's tracker to go", func() bool { return len(s.trackers(app)) == 1 })
		s.equal("text", "ours", s.text("note"))
		s.requireReleased(unowned)
	})
}

func TestPolicyReadOnly(t *testing.T) {
	s := newScene(t)
	readOnly := policyOf("read-only", `{rules: [{selector: {componentNames: [theirs]}}]}`)
	s.run("it must exist, and is never written", func(s *scene) {
		requests := s.record()
		app := withPolicies(s.app("app", objects("theirs", configMap("note", `{text: ours}`))), readOnly)
		s.create(app)
		s.waitMessage(app, "note is marked as read-only but does not exist")
		theirs := s.foreignNote("note", nil)
		s.waitRunning(app)
		s.equal("objects in status", []string{"ConfigMap/note"}, appliedNames(app))

		s.delete(theirs)
		s.waitMessage(app, "note is missing")
		theirs = s.foreignNote("note", nil)
		s.waitRunning(app)
		s.remove(app)
		s.requireUntouched(theirs)
		s.requireNone("write", requests().Filter(writesTo("configmaps")))
	})
	s.run("its health counts", func(s *scene) {
		s.deliver("owner", web("theirs", "web:1"))
		app := s.deliverUnder(readOnly, web("theirs", "web:other"))
		env.SetDeploymentReady(s, s.namespace, "theirs", false)
		s.waitPhase(app, v1beta1.PhaseUnhealthy)
		s.equal("image", "web:1", mainContainer(read(s, s.deployment("theirs"))).Image)
	})
	s.run("an object that was ours is released", func(s *scene) {
		app := s.deliver("app", note("theirs", "one"))
		s.rewrite(app, []v1beta1.ApplicationPolicy{readOnly}, note("theirs", "two"))
		s.waitRunning(app)
		kept := read(s, s.configMap("theirs"))
		s.equal("text", "one", kept.Data["text"])
		s.remove(app)
		s.requireReleased(kept)
	})
	s.run("a step does not delete it", func(s *scene) {
		theirs := s.foreignNote("note", nil)
		s.deliverApp(inSteps(withPolicies(s.app("app", note("unused", "")), ruleFor("read-only", "note", "")), s.stepDeleting("ConfigMap", "note")))
		s.requireUntouched(theirs)
	})
}
