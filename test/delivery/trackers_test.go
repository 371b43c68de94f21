package delivery_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestEveryObjectIsTracked(t *testing.T) {
	newScene(t).together(cases{
		"before it is created": func(s *scene) {
			app := s.app("store", store("store", "front:1")...)
			labels := ownerLabels(app)
			creates := s.proxy.Before(s, changesTo("deployments", "services", "configmaps", "serviceaccounts"), func(r testenv.Request) {
				trackers := &v1beta1.ResourceTrackerList{}
				if err := env.Client.List(s.Context(), trackers, labels); err != nil {
					s.Error(err)
				}
				for _, tracker := range trackers.Items {
					for _, entry := range tracker.Spec.ManagedResources {
						mapping, err := env.Client.RESTMapper().RESTMapping(entry.GroupVersionKind().GroupKind())
						if err == nil && mapping.Resource.Resource == r.Resource && entry.Name == r.Name {
							return
						}
					}
				}
				s.Errorf("no tracker lists the object of: %s", r)
			})
			s.deliverApp(app)
			s.equal("writes", 5, creates.Hits())
			s.release(app, append(app.Spec.Components, after(note("added", "one"), "store-front"))...)
		},
		"after each generation": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"), note("note", "one"))
			for _, tc := range []struct {
				components []v1beta1.Component
				phase      v1beta1.Phase
			}{
				{[]v1beta1.Component{component("web", "misspelt", "{}")}, v1beta1.PhaseRendering},
				{[]v1beta1.Component{web("web", "web:2"), after(note("note", "two"), "web")}, v1beta1.PhaseRunningWorkflow},
				{[]v1beta1.Component{component("web", "unknown", "{}")}, v1beta1.PhaseRendering},
				{[]v1beta1.Component{component("web", "webservice", "{image: 7}")}, v1beta1.PhaseWorkflowFailed},
				{[]v1beta1.Component{web("other", "web:1")}, v1beta1.PhaseRunningWorkflow},
			} {
				s.edit(app, tc.components...)
				s.waitPhase(app, tc.phase)
				s.waitTracked(app)
			}
			s.equal("objects", []string{"ConfigMap/note", "Deployment/other", "Deployment/web", "Service/other", "Service/web"}, s.owned(app))
			s.waitRunning(app)
			s.equal("objects after success", []string{"Deployment/other", "Service/other"}, s.owned(app))
		},
		"while the cache of trackers is stale": func(s *scene) {
			app := s.deliver("app", note("kept", "1"))
			kept := read(s, s.configMap("kept"))
			stale := s.proxy.Stall(s, func(r testenv.Request) bool { return r.IsWatch() && to("resourcetrackers", "applicationrevisions")(r) })
			for i := range 3 {
				s.edit(app, note("kept", "1"), note(fmt.Sprint("passing-", i), "1"))
				s.ping()
			}
			stale.Lift()
			s.waitRunning(app)
			s.settle()
			s.requireKept(kept)
			s.equal("objects", []string{"ConfigMap/kept", "ConfigMap/passing-2"}, s.owned(app))
			s.remove(app)
		},
	})
}

func TestACrashBetweenRecordAndApplyLeaksNothing(t *testing.T) {
	s := newScene(t)
	app := s.deliver("app", note("kept", "one"))
	hold := s.proxy.Hold(s, changesTo("serviceaccounts"))
	s.edit(app, note("kept", "one"), note("early", "one"), after(objects("late", serviceAccount("late")), "early"))
	hold.WaitHits(s, 1)
	s.manager.Kill()
	hold.Lift()
	s.equal("the early text", "one", s.text("early"))

	s.edit(app, note("kept", "two"))
	s.start()
	s.waitRunning(app)
	s.equal("objects", []string{"ConfigMap/kept"}, s.owned(app))
}

func TestALostTrackerDeletesNothingAndComesBack(t *testing.T) {
	all := cases{}
	for name, lose := range map[string]func(*scene, client.Object){
		"deleted by hand": (*scene).delete,
		"gone altogether": func(s *scene, tracker client.Object) {
			s.patch(tracker, `{"metadata":{"finalizers":null}}`)
			s.delete(tracker)
		},
		"gone while stopped": func(s *scene, tracker client.Object) { s.whileStopped(func() { s.forceDelete(tracker) }) },
	} {
		all[name] = func(s *scene) {
			app := s.deliver("app", web("web", "web:1"), objects("key", secret("key", `stringData: {a: b}`)))
			deployment, service, key := read(s, s.deployment("web")), read(s, s.service("web")), read(s, s.secret("key"))
			lose(s, s.waitTracked(app))
			s.waitTracked(app)
			s.waitRunning(app)
			s.settle()
			s.requireKept(deployment, service, key)
			s.requireRecreated(service)
			s.requireRecreated(key)
			s.remove(app)
		}
	}
	newScene(t).together(all)
}

func TestANewApplicationAdoptsItsNamesakesTracker(t *testing.T) {
	all := cases{}
	for _, generations := range []int{1, 3} {
		all[fmt.Sprint("of generation ", generations)] = func(s *scene) {
			old := s.deliver("app", note("kept", "1"), note("dropped", "1"))
			for i := 2; i <= generations; i++ {
				s.release(old, note("kept", fmt.Sprint(i)), note("dropped", "1"))
			}
			kept := read(s, s.configMap("kept"))
			// Its revisions stay for now, as they do until Kubernetes' garbage collector gets to them.
			s.whileStopped(func() { s.forceDelete(old) })
			s.settle()
			s.requireUntouched(kept)

			app := s.deliver("app", note("kept", "new"))
			s.waitEvent(app, corev1.EventTypeNormal, "Adopted")
			s.waitTracked(app)
			s.requireKept(kept)
			s.equal("text", "new", s.text("kept"))
			s.equal("objects", []string{"ConfigMap/kept"}, s.owned(app))
			s.equal("the revision is the new Application's", true, metav1.IsControlledBy(read(s, s.revision(app.Status.LatestRevision.Name)), app))
			s.delete(app)
			env.WaitGone(s, app, kept)
			s.equal("trackers left", []string{}, namesOf(s.trackers(app)))
		}
	}
	newScene(t).together(all)
}

func TestApplicationsWhoseStoredNamesCollideDoNotContend(t *testing.T) {
	s := newScene(t)
	content := func(name string) []v1beta1.Component {
		return []v1beta1.Component{note(name, name), objects("key", secret(name, "stringData: {text: "+name+"}"))}
	}
	s.run("by namespace", func(s *scene) { // both are a-v1-b-v1-<namespace>
		other := s.in(s.T, "b-v1-"+s.namespace)
		s.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: other.namespace}})
		requireIndependent(s, s.app("a-v1-b", content("a-v1-b")...), other, other.app("a", content("a")...))
	})
	s.run("by publishVersion", func(s *scene) { // both are a-b-c-<namespace>
		first, second := s.app("a", content("a")...), s.app("a-b", content("a-b")...)
		first.Annotations[oam.AnnotationPublishVersion], second.Annotations[oam.AnnotationPublishVersion] = "b-c", "c"
		requireIndependent(s, first, s, second)
	})
}

func requireIndependent(s *scene, first *v1beta1.Application, other *scene, second *v1beta1.Application) {
	s.deliverApp(first)
	other.deliverApp(second)
	if names := slices.Concat(namesOf(s.trackers(first)), namesOf(s.trackers(second))); len(names) != 2 {
		s.Fatalf("the trackers are %v, want one each", names)
	}
	s.requireRecreated(s.secret(first.Name))
	s.equal("the first Secret", first.Name, string(read(s, s.secret(first.Name)).Data["text"]))

	s.remove(first)
	other.waitTracked(second)
	other.requireRecreated(other.configMap(second.Name))
	other.requireRecreated(other.secret(second.Name))
	s.equal("the second Secret", second.Name, string(read(s, other.secret(second.Name)).Data["text"]))
	other.remove(second)
}
