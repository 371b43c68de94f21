package delivery_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/oam"
)

const unownedMessage = "exists but not managed by any application now"

// foreignNote creates a ConfigMap that no test's Application has made.
func (s *scene) foreignNote(name string, labels map[string]string) *corev1.ConfigMap {
	s.Helper()
	object := s.configMap(name)
	object.Labels, object.Data = labels, map[string]string{"text": "theirs"}
	s.create(object)
	return read(s, object)
}

func TestOthersObjectsAreNeverWritten(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"with the dry run": nil, "without the dry run": {withoutDryRun}} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, flags...)
			s.run("unowned", func(s *scene) { s.requireRefused(s.foreignNote("note", nil), unownedMessage) })
			s.run("half labelled", func(s *scene) {
				s.requireRefused(s.foreignNote("note", map[string]string{oam.LabelAppName: "app"}), unownedMessage)
			})
			s.run("another Application's", refusesAnotherApplicationsObject)
			s.run("a namesake's in another namespace", func(s *scene) {
				theirs := s.foreignNote("note", map[string]string{oam.LabelAppName: "app", oam.LabelAppNamespace: "elsewhere"})
				s.requireRefused(theirs, "is managed by other application elsewhere/app")
			})
			s.run("appeared just before the create", refusesAnObjectThatAppearsMeanwhile)
			s.run("replaced just before an update", refusesAnObjectThatIsReplacedMeanwhile)
		})
	}
}

// requireRefused checks that an Application that wants the object says why it cannot, and leaves it alone to the end.
func (s *scene) requireRefused(theirs *corev1.ConfigMap, message string) {
	s.Helper()
	app := s.submit("app", note(theirs.Name, "ours"))
	s.waitMessage(app, theirs.Name, message)
	s.delete(app)
	env.WaitGone(s, app)
	s.requireUntouched(theirs)
}

func refusesAnotherApplicationsObject(s *scene) {
	s.deliver("first", note("note", "theirs"))
	s.requireRefused(read(s, s.configMap("note")), "is managed by other application "+s.namespace+"/first")
}

func refusesAnObjectThatAppearsMeanwhile(s *scene) {
	hold := s.proxy.Hold(s, changesTo("configmaps"))
	app := s.submit("app", note("note", "ours"))
	hold.WaitHits(s, 1)
	theirs := s.foreignNote("note", nil)
	hold.Lift()
	s.waitMessage(app, unownedMessage)
	s.requireUntouched(theirs)

	s.delete(theirs)
	s.waitRunning(app)
}

func refusesAnObjectThatIsReplacedMeanwhile(s *scene) {
	app := s.deliver("app", note("note", "one"))
	hold := s.proxy.Hold(s, changesTo("configmaps"))
	s.edit(app, note("note", "two"))
	hold.WaitHits(s, 1)
	s.delete(s.configMap("note"))
	theirs := s.foreignNote("note", nil)
	hold.Lift()
	s.waitMessage(app, unownedMessage)
	s.requireUntouched(theirs)
}

func TestLegacyOwnerValidationAdoptsOnlyUnownedObjects(t *testing.T) {
	s := newScene(t, "--feature-gates=LegacyResourceOwnerValidation=true")
	s.run("unowned", func(s *scene) {
		unowned := s.foreignNote("note", nil)
		app := s.deliver("app", note("note", "ours"))
		s.equal("text", "ours", s.text("note"))
		s.requireKept(unowned)
		s.equal("objects", []string{"ConfigMap/note"}, s.owned(app))
	})
	s.run("another Application's", refusesAnotherApplicationsObject)
}
