package delivery_test

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// This file reads trackers and revisions as vela-core would, without the product's own code.

func (s *scene) trackers(app *v1beta1.Application) []v1beta1.ResourceTracker {
	s.Helper()
	list := &v1beta1.ResourceTrackerList{}
	s.must(env.Client.List(s.Context(), list, ownerLabels(app)))
	return list.Items
}

func (s *scene) revisions(app *v1beta1.Application) []v1beta1.ApplicationRevision {
	s.Helper()
	list := &v1beta1.ApplicationRevisionList{}
	s.must(env.Client.List(s.Context(), list, client.InNamespace(app.Namespace), client.MatchingLabels{oam.LabelAppName: app.Name}))
	return list.Items
}

func (s *scene) revision(name string) *v1beta1.ApplicationRevision {
	return &v1beta1.ApplicationRevision{ObjectMeta: s.meta(name)}
}

func namesOf[T any, P interface {
	*T
	client.Object
}](objects []T) []string {
	var names []string
	for i := range objects {
		names = append(names, P(&objects[i]).GetName())
	}
	slices.Sort(names)
	return names
}

func decompress(stored v1beta1.Compression, into any) error {
	data := base64.NewDecoder(base64.StdEncoding, strings.NewReader(stored.Data))
	var plain io.Reader
	var err error
	switch stored.Type {
	case v1beta1.CodecNone:
		return nil
	case v1beta1.CodecGzip:
		plain, err = gzip.NewReader(data)
	case v1beta1.CodecZstd:
		plain, err = zstd.NewReader(data, zstd.WithDecoderConcurrency(1))
	default:
		err = fmt.Errorf("unknown codec %q", stored.Type)
	}
	if err != nil {
		return err
	}
	return json.NewDecoder(plain).Decode(into)
}

func entries(tracker *v1beta1.ResourceTracker) ([]v1beta1.ManagedResource, error) {
	list := tracker.Spec.ManagedResources
	err := decompress(tracker.Spec.Compression, &list)
	return list, err
}

func (s *scene) entries(tracker *v1beta1.ResourceTracker) []v1beta1.ManagedResource {
	s.Helper()
	list, err := entries(tracker)
	s.must(err)
	return list
}

// entry returns the record of the one object of that kind.
func (s *scene) entry(tracker *v1beta1.ResourceTracker, kind string) v1beta1.ManagedResource {
	s.Helper()
	found := slices.DeleteFunc(slices.Clone(s.entries(tracker)), func(e v1beta1.ManagedResource) bool { return e.Kind != kind })
	s.equal("records of kind "+kind, 1, len(found))
	return found[0]
}

func (s *scene) tracked(trackers ...v1beta1.ResourceTracker) []string {
	s.Helper()
	var names []string
	for _, tracker := range trackers {
		for _, entry := range s.entries(&tracker) {
			names = append(names, entry.Kind+"/"+entry.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *scene) snapshot(revision *v1beta1.ApplicationRevision) v1beta1.Snapshot {
	s.Helper()
	snapshot := *revision.Spec.Snapshot.DeepCopy()
	s.must(decompress(revision.Spec.Compression, &snapshot))
	return snapshot
}

// currentTracker picks the tracker that vela-core would take as current, if any, or gives the error that it would.
func currentTracker(app *v1beta1.Application, trackers []v1beta1.ResourceTracker) (*v1beta1.ResourceTracker, error) {
	version, published := app.Annotations[oam.AnnotationPublishVersion]
	var current *v1beta1.ResourceTracker
	var newest int64
	for _, tracker := range trackers {
		if uid := tracker.Labels[oam.LabelAppUID]; uid != string(app.UID) {
			return nil, fmt.Errorf("%s is labelled with another Application's UID, %s", tracker.Name, uid)
		}
		if tracker.Spec.Type != v1beta1.TrackerVersioned {
			continue
		}
		newest = max(newest, tracker.Spec.ApplicationGeneration)
		if published && tracker.Annotations[oam.AnnotationPublishVersion] == version ||
			!published && tracker.Spec.ApplicationGeneration == app.Generation {
			current = &tracker
		}
	}
	if current != nil && current.Spec.ApplicationGeneration < newest {
		return nil, fmt.Errorf("%s is older than a history tracker", current.Name)
	}
	return current, nil
}

// waitTracked waits until swapping back to vela-core would neither delete nor forget a live object.
// After a successful run it collects all that the current tracker does not list. Until then it
// collects nothing, so any tracker that is staying will do, and the result may be nil.
func (s *scene) waitTracked(app *v1beta1.Application) (current *v1beta1.ResourceTracker) {
	s.Helper()
	testenv.Eventually(s, "every live object to be safely tracked", func() (err error) {
		run, safe := read(s, app).Status.Workflow, s.trackers(app)
		current, err = currentTracker(app, safe)
		if err != nil {
			return err
		}
		if run != nil && run.Phase == v1beta1.WorkflowSucceeded {
			if current == nil {
				return fmt.Errorf("none of %v is current at generation %d", namesOf(safe), app.Generation)
			}
			safe = []v1beta1.ResourceTracker{*current}
		}
		safe = slices.DeleteFunc(safe, func(tracker v1beta1.ResourceTracker) bool { return tracker.DeletionTimestamp != nil })
		tracked := s.tracked(safe...)
		for _, name := range s.owned(app) {
			if !slices.Contains(tracked, name) {
				return fmt.Errorf("%v list %v, without %s", namesOf(safe), tracked, name)
			}
		}
		return nil
	})
	return current
}
