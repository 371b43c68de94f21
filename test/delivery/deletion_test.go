package delivery_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// eachWayToLetGo runs a test for both reasons for which the component "note" can lose its ConfigMap.
// letGo starts that, and waitDone waits for its end.
func eachWayToLetGo(s *scene, test func(s *scene, app *v1beta1.Application, letGo, waitDone func())) {
	s.run("the Application is deleted", func(s *scene) {
		app := s.deliver("app", note("note", "one"), objects("rest", serviceAccount("rest")))
		test(s, app, func() { s.delete(app) }, func() { s.waitRemoved(app) })
	})
	s.run("the component is dropped", func(s *scene) {
		app := s.deliver("app", note("note", "one"), objects("rest", serviceAccount("rest")))
		test(s, app, func() { s.edit(app, app.Spec.Components[1]) }, func() {
			s.waitRunning(app)
			s.settle()
			s.equal("tracked objects", []string{"ServiceAccount/rest"}, s.tracked(s.trackers(app)...))
		})
	})
}

func (s *scene) requireNoteTracked(app *v1beta1.Application) {
	s.Helper()
	if tracked := s.tracked(s.trackers(app)...); !slices.Contains(tracked, "ConfigMap/note") {
		s.Fatalf("the trackers list only %v", tracked)
	}
}

func TestLettingGoOfAnObject(t *testing.T) {
	newScene(t).together(cases{
		"a delete carries the UID, and spares a replacement": func(s *scene) {
			eachWayToLetGo(s, func(s *scene, _ *v1beta1.Application, letGo, waitDone func()) {
				ours, requests := read(s, s.configMap("note")), s.record()
				hold := s.proxy.Hold(s, changesTo("configmaps"))
				letGo()
				hold.WaitHits(s, 1)
				var options metav1.DeleteOptions
				s.must(json.Unmarshal(requests().Filter(changesTo("configmaps"))[0].Body, &options))
				if options.Preconditions == nil || options.Preconditions.UID == nil || *options.Preconditions.UID != ours.UID {
					s.Errorf("the delete has the options %s, want the UID %s", s.json(options), ours.UID)
				}

				s.delete(ours)
				theirs := s.foreignNote("note", nil)
				hold.Lift()
				waitDone()
				s.requireUntouched(theirs)
			})
		},
		"one that is no longer ours is spared": func(s *scene) {
			eachWayToLetGo(s, func(s *scene, _ *v1beta1.Application, letGo, waitDone func()) {
				s.settle()
				stale := s.proxy.Stall(s, watchesOf("configmaps")) // the cache still says that it is ours
				theirs := s.configMap("note")
				s.patch(theirs, `{"metadata":{"labels":{"app.oam.dev/name":"heir"}}}`)
				letGo()
				s.ping()
				stale.Lift()
				waitDone()
				s.requireUntouched(theirs)
			})
		},
		"a shared one passes to the next sharer": func(s *scene) {
			eachWayToLetGo(s, func(s *scene, _ *v1beta1.Application, letGo, waitDone func()) {
				shared := s.configMap("note")
				s.patch(shared, fmt.Sprintf(`{"metadata":{"annotations":{%q:"%s/app,second,east/third"}}}`, oam.AnnotationSharedBy, s.namespace))
				letGo()
				waitDone()
				s.requireKept(shared)
				read(s, shared)
				s.equal("owner", "default/second", shared.Labels[oam.LabelAppNamespace]+"/"+shared.Labels[oam.LabelAppName])
				s.equal("sharers", "second,east/third", strings.TrimPrefix(shared.Annotations[oam.AnnotationSharedBy], "default/"))
				s.equal("text", "one", shared.Data["text"])
			})
		},
		"one with a finalizer is waited for": func(s *scene) {
			eachWayToLetGo(s, func(s *scene, app *v1beta1.Application, letGo, waitDone func()) {
				slow := s.configMap("note")
				s.patch(slow, `{"metadata":{"finalizers":["example.com/slow"]}}`)
				letGo()
				s.waitMessage(app, "Waiting for ConfigMap note")
				s.requireNotReady(app, v1beta1.ReasonDeleting)
				s.equal("phase is deleting", app.DeletionTimestamp != nil, app.Status.Phase == v1beta1.PhaseDeleting)
				s.requireNoteTracked(app)

				s.patch(slow, `{"metadata":{"finalizers":null}}`)
				waitDone()
			})
		},
		"one that cannot be reached stays tracked": func(s *scene) {
			eachWayToLetGo(s, func(s *scene, app *v1beta1.Application, letGo, waitDone func()) {
				outage := s.proxy.Fail(s, http.StatusInternalServerError, to("configmaps"))
				letGo()
				s.waitMessage(app, testenv.Refusal)
				s.waitEvent(app, corev1.EventTypeWarning, "FailedGC")
				s.requireNoteTracked(app)

				outage.Lift()
				waitDone()
				s.equal("the object is left", false, s.exists(s.configMap("note")))
			})
		},
		"the orphan finalizer releases it": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"))
			deployment, service := read(s, s.deployment("web")), read(s, s.service("web"))
			env.Update(s, app, func() { app.Finalizers = append(app.Finalizers, oam.FinalizerOrphan) })
			s.remove(app)
			s.requireKept(deployment, service)

			released := read(s, s.deployment("web"))
			s.equal("spec", deployment.Spec, released.Spec)
			delete(deployment.Labels, oam.LabelAppName)
			delete(deployment.Labels, oam.LabelAppNamespace)
			s.equal("labels", deployment.Labels, released.Labels)
		},
		"an old one goes only after the run succeeds": func(s *scene) {
			app := s.deliver("app", note("old", "one"))
			old := read(s, s.configMap("old"))
			s.edit(app, web("new", "web:1"))
			s.waitImage("new", "web:1")
			s.requireQuiet()
			s.requireUntouched(old)

			s.waitRunning(app)
			env.WaitGone(s, old)
		},
		"one that moves to another component is kept": func(s *scene) {
			app := s.deliver("app", objects("before", configMap("moved", "{}")))
			moved := read(s, s.configMap("moved"))
			s.release(app, objects("after", configMap("moved", "{}")))
			s.settle()
			s.requireKept(moved)
		},
		"deletion needs no definition": func(s *scene) {
			s.define("greeting", greeting("hello"))
			app := s.deliver("app", greet("world"))
			s.whileStopped(func() {
				s.delete(&v1beta1.ComponentDefinition{ObjectMeta: s.meta("greeting")})
				s.delete(s.revision("app-v1"))
				s.delete(app)
			})
			s.waitRemoved(app)
		},
	})
}

func TestADeletionWaitsForTheFinalizerOfARevision(t *testing.T) {
	s := newScene(t)
	app := s.deliver("app", note("note", "one"))
	s.patch(s.revision("app-v1"), `{"metadata":{"finalizers":["example.com/archive"]}}`)
	s.delete(app)
	s.waitMessage(app, "ApplicationRevision", "app-v1")
	s.equal("objects left", []string{}, s.owned(app))
	s.patch(s.revision("app-v1"), `{"metadata":{"finalizers":null}}`)
	s.waitRemoved(app)
}
