package shards

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/process/shard"
	"mizzen.dev/mizzen/test/testenv"
)

// create makes an Application of one note with its own name, which must have no dash.
func (s *scene) create(name string, changes ...func(*v1beta1.Application)) *v1beta1.Application {
	s.Helper()
	app := &v1beta1.Application{ObjectMeta: s.meta(name)}
	app.Spec.Components = []v1beta1.Component{note(name, "first")}
	for _, change := range changes {
		change(app)
	}
	s.must(env.Client.Create(s.Context(), app))
	return app
}

func (s *scene) createMany(count int) (names []string) {
	s.Helper()
	for i := range count {
		names = append(names, s.create(fmt.Sprint("app", i)).Name)
	}
	return names
}

func (s *scene) patch(name, patch string) error {
	return env.Client.Patch(s.root.Context(), &v1beta1.Application{ObjectMeta: s.meta(name)}, client.RawPatch(types.MergePatchType, []byte(patch)))
}

func (s *scene) edit(name, text string) error {
	component, err := json.Marshal(note(name, text))
	return errors.Join(err, s.patch(name, fmt.Sprintf(`{"spec":{"components":[%s]}}`, component)))
}

func (s *scene) label(name, key, value string) {
	s.Helper()
	s.must(s.patch(name, fmt.Sprintf(`{"metadata":{"labels":{%q:%q}}}`, key, value)))
}

func (s *scene) read(name string) *v1beta1.Application {
	s.Helper()
	app := &v1beta1.Application{ObjectMeta: s.meta(name)}
	s.must(env.Client.Get(s.Context(), client.ObjectKeyFromObject(app), app))
	return app
}

func (s *scene) metadataOf(kind string, options ...client.ListOption) []metav1.PartialObjectMetadata {
	s.Helper()
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(v1beta1.GroupVersion.WithKind(kind + "List"))
	s.must(env.Client.List(s.Context(), list, options...))
	return list.Items
}

func (s *scene) records() []metav1.PartialObjectMetadata {
	s.Helper()
	return append(s.metadataOf("ApplicationRevision", client.InNamespace(s.namespace)),
		s.metadataOf("ResourceTracker", client.MatchingLabels{oam.LabelAppNamespace: s.namespace})...)
}

func (s *scene) notes() map[string]corev1.ConfigMap {
	s.Helper()
	var list corev1.ConfigMapList
	s.must(env.Client.List(s.Context(), &list, client.InNamespace(s.namespace), client.HasLabels{oam.LabelAppName}))
	notes := map[string]corev1.ConfigMap{}
	for _, object := range list.Items {
		notes[object.Name] = object
	}
	return notes
}

// hashed expects the Applications where the hash puts them among those shards.
func (s *scene) hashed(names []string, shards ...string) map[string]string {
	places := map[string]string{}
	for _, name := range names {
		places[name] = shard.Choose(types.NamespacedName{Namespace: s.namespace, Name: name}, shards)
	}
	return places
}

func countOf(places map[string]string, id string) int {
	return len(slices.DeleteFunc(slices.Collect(maps.Values(places)), func(place string) bool { return place != id }))
}

// waitNone waits until look finds no fault. Hundreds of Applications take long on a loaded machine, so it gives up only
// when they stop getting fewer, and rests for longer than each look took.
func (s *scene) waitNone(what string, look func() (faults []string)) {
	s.Helper()
	fewest, since := math.MaxInt, time.Now()
	for {
		start := time.Now()
		faults := look()
		switch {
		case len(faults) == 0:
			return
		case len(faults) < fewest:
			fewest, since = len(faults), time.Now()
		case time.Since(since) > testenv.Timeout:
			s.Fatalf("waited %s for Applications to %s: %d do not; %s", testenv.Timeout, what, len(faults), faults[0])
		}
		time.Sleep(min(20*time.Millisecond+4*time.Since(start), 2*time.Second))
	}
}

// waitMarks waits until the marks of each Application meet a condition, given its place.
func (s *scene) waitMarks(what string, places map[string]string, holds func(marks shard.Assignment, place string) bool) {
	s.Helper()
	s.waitNone("be "+what, func() (faults []string) {
		for _, app := range s.metadataOf("Application", client.InNamespace(s.namespace)) {
			if place, expected := places[app.Name]; expected && !holds(shard.AssignmentOf(&app), place) {
				faults = append(faults, fmt.Sprintf("%s has %+v, want %s", app.Name, shard.AssignmentOf(&app), place))
			}
		}
		return faults
	})
}

func (s *scene) waitOwned(places map[string]string) {
	s.Helper()
	s.waitMarks("owned by their shards", places, func(marks shard.Assignment, place string) bool {
		return marks.Shard == place && marks.Owner == place && marks.Move == ""
	})
}

// waitSettled waits until each Application runs in its place, with its newest text delivered and all its records beside it.
func (s *scene) waitSettled(places map[string]string) {
	s.Helper()
	s.waitOwned(places)
	s.waitNone("converge", func() (faults []string) {
		var apps v1beta1.ApplicationList
		s.must(env.Client.List(s.Context(), &apps, client.InNamespace(s.namespace)))
		notes, kinds := s.notes(), map[string]map[bool]int{}
		for _, record := range s.records() {
			name := record.Labels[oam.LabelAppName]
			if place, expected := places[name]; expected && record.Labels[oam.LabelShard] != place {
				faults = append(faults, fmt.Sprintf("%s is in shard %q, want %q", record.Name, record.Labels[oam.LabelShard], place))
			}
			if kinds[name] == nil {
				kinds[name] = map[bool]int{}
			}
			kinds[name][record.Namespace == ""]++
		}
		for _, app := range apps.Items {
			if _, expected := places[app.Name]; !expected {
				continue
			}
			wanted := app.Spec.Components[0]
			switch delivered := note(wanted.Name, notes[wanted.Name].Data["text"]); {
			case app.Status.Phase != v1beta1.PhaseRunning || app.Status.ObservedGeneration != app.Generation:
				faults = append(faults, fmt.Sprintf("%s is at generation %d with %+v", app.Name, app.Generation, app.Status))
			case string(delivered.Properties.Raw) != string(wanted.Properties.Raw):
				faults = append(faults, fmt.Sprintf("%s wants %s and has %s", app.Name, wanted.Properties.Raw, delivered.Properties.Raw))
			case kinds[app.Name][true] != 1 || kinds[app.Name][false] == 0:
				faults = append(faults, fmt.Sprintf("%s has %d trackers and %d revisions", app.Name, kinds[app.Name][true], kinds[app.Name][false]))
			}
		}
		return faults
	})
}

// remember returns a check that no delivered object has since been recreated or, if untouched, even written.
func (s *scene) remember(untouched bool) (check func(*scene)) {
	before := s.notes()
	return func(s *scene) {
		s.Helper()
		after := s.notes()
		for name, was := range before {
			is := after[name]
			if is.UID != was.UID || untouched && is.ResourceVersion != was.ResourceVersion {
				s.Errorf("%s was %s at version %s, and is %s at %s", name, was.UID, was.ResourceVersion, is.UID, is.ResourceVersion)
			}
			is.ManagedFields = nil
			if strings.Contains(is.String(), "shard") {
				s.Errorf("%s shows its shard: %s", name, is.String())
			}
		}
	}
}

func (s *scene) waitEvent(name, reason, text string) {
	s.Helper()
	testenv.Eventually(s, fmt.Sprintf("the event %s on %s", reason, name), func() error {
		var events corev1.EventList
		s.must(env.Client.List(s.Context(), &events, client.InNamespace(s.namespace),
			client.MatchingFields{"involvedObject.kind": "Application", "involvedObject.name": name, "reason": reason}))
		if !slices.ContainsFunc(events.Items, func(event corev1.Event) bool { return strings.Contains(event.Message, text) }) {
			return fmt.Errorf("none says %q: %v", text, events.Items)
		}
		return nil
	})
}

func (s *scene) none(what string, requests testenv.Requests) {
	s.Helper()
	if len(requests) > 0 {
		s.Errorf("%s:\n%s", what, requests)
	}
}
