package chaos_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/oam"
)

// The test does what a faulty controller might.
func TestTheObserverSeesEachInvariantBroken(t *testing.T) {
	s := newScene(t)
	s.release("shop", specOf(web("front", 1), note("old", 1)))
	s.settle()
	s.manager.Stop(t)
	if s.autopsy() == nil {
		t.Error("a manager that has exited passes for one that was killed")
	}
	s.observer.check()
	requireSeen := func(text string) {
		t.Helper()
		if err := s.observer.replay(); err == nil || !strings.Contains(err.Error(), text) {
			t.Fatalf("the observer says %v, and not %q", err, text)
		}
	}
	flash := func(object *corev1.ConfigMap) {
		s.must(env.Client.Create(t.Context(), object))
		s.must(env.Client.Delete(t.Context(), object))
	}

	untracked := &corev1.ConfigMap{ObjectMeta: s.meta("untracked")}
	untracked.Labels = map[string]string{oam.LabelAppName: "shop"}
	flash(untracked)
	requireSeen("no tracker of shop lists it")

	flash(&corev1.ConfigMap{ObjectMeta: s.meta("leak"), Data: map[string]string{"key": secretValue}})
	requireSeen("it holds the value of a Secret")

	s.must(env.Client.Delete(t.Context(), &corev1.Service{ObjectMeta: s.meta("front")}))
	requireSeen("shop still wants it")

	s.submit("shop", specOf(web("front", 2)))
	s.must(env.Client.Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: s.meta("old")}))
	requireSeen("the run of shop had not finished")

	app := s.app("shop")
	env.UpdateStatus(t, app, func() { app.Status.ObservedGeneration = app.Generation })
	requireSeen("status says Ready, but")
}
