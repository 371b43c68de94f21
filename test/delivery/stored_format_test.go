package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

const (
	gzipGates = "--feature-gates=GzipResourceTracker=true,GzipApplicationRevision=true"
	zstdGates = "--feature-gates=ZstdResourceTracker=true,ZstdApplicationRevision=true"
)

func TestTrackersAndRevisionsAreInKubeVelasFormat(t *testing.T) {
	s := newScene(t)
	app := s.app("app", web("web", "web:1", trait("scaler", `{replicas: 2}`)))
	app.Labels["team"], app.Annotations["pager"], app.Annotations[corev1.LastAppliedConfigAnnotation] = "blue", "night", "{}"
	s.deliverApp(app)

	tracker := s.waitTracked(app)
	s.equal("tracker", "app-v1-"+s.namespace, tracker.Name)
	s.equal("its revision", "app-v1", tracker.Labels[oam.LabelAppRevision])
	s.equal("its finalizers", []string{oam.FinalizerTracker}, tracker.Finalizers)
	s.equal("its owners", 0, len(tracker.OwnerReferences))
	entry := s.entry(tracker, "Deployment")
	s.equal("its record", []string{"apps/v1", s.namespace, "web", "web"}, []string{entry.APIVersion, entry.Namespace, entry.Name, entry.Component})
	stored := s.deployment("")
	s.fromManifest(s.manifest(string(entry.Raw.Raw)), stored)
	s.equal("the stored manifest", []any{"web:1", int32(2), "app"}, []any{mainContainer(stored).Image, *stored.Spec.Replicas, stored.Labels[oam.LabelAppName]})

	revision := read(s, s.revision("app-v1"))
	s.equal("the revision is the Application's", true, metav1.IsControlledBy(revision, app))
	s.equal("its metadata", []string{"blue", "night", ""},
		[]string{revision.Labels["team"], revision.Annotations["pager"], revision.Annotations[corev1.LastAppliedConfigAnnotation]})
	s.equal("its spec", app.Spec, revision.Spec.Application.Spec)
	s.equal("its copy of the status", v1beta1.ApplicationStatus{}, revision.Spec.Application.Status)
	if revision.Spec.ComponentDefinitions["webservice"] == nil || revision.Spec.TraitDefinitions["scaler"] == nil {
		s.Errorf("the revision lacks a definition: %s", s.json(revision.Spec.Definitions))
	}
}

func TestEachCodecIsWrittenAndReadAcrossAChange(t *testing.T) {
	s := newScene(t)
	app := s.deliver("app", note("note", "0"))
	for i, tc := range []struct {
		flags []string
		codec v1beta1.Codec
	}{
		{[]string{gzipGates}, v1beta1.CodecGzip},
		{[]string{zstdGates}, v1beta1.CodecZstd},
		{nil, v1beta1.CodecNone},
		{[]string{gzipGates, zstdGates}, v1beta1.CodecZstd},
	} {
		s.stop()
		s.start(tc.flags...)
		s.requireRecreated(s.configMap("note"))
		s.equal("the text from the older tracker", fmt.Sprint(i), s.text("note"))
		s.equal("revisions", i+1, len(s.revisions(app)))

		s.release(app, note("note", fmt.Sprint(i+1)))
		tracker, revision := s.waitTracked(app), read(s, s.revision(app.Status.LatestRevision.Name))
		s.equal("codecs", []v1beta1.Codec{tc.codec, tc.codec}, []v1beta1.Codec{tracker.Spec.Compression.Type, revision.Spec.Compression.Type})
		s.equal("the revision's spec", s.json(app.Spec), s.json(s.snapshot(revision).Application.Spec))
		if tc.codec != v1beta1.CodecNone {
			s.equal("what is left outside", []int{0, 0, 0},
				[]int{len(tracker.Spec.ManagedResources), len(revision.Spec.Application.Spec.Components), len(revision.Spec.ComponentDefinitions)})
		}
	}
	s.remove(app)
}

func TestCorruptStoredObjectsHarmNoOtherApplication(t *testing.T) {
	s := newScene(t)
	apps := map[string]*v1beta1.Application{}
	for _, name := range []string{"tracker", "revision", "good"} {
		apps[name] = s.deliver(name, note(name, "one"))
	}
	first, second := read(s, s.configMap("tracker")), read(s, s.configMap("revision"))
	s.whileStopped(func() {
		s.patch(s.waitTracked(apps["tracker"]), `{"spec":{"managedResources":null,"compression":{"type":"zstd","data":"bm90IHpzdGQ="}}}`)
		s.patch(s.revision("revision-v1"), `{"spec":{"compression":{"type":"gzip","data":"not base64"}}}`)
	})

	s.release(apps["good"], note("good", "two"))
	s.requireRecreated(s.configMap("good"))
	s.remove(apps["good"])
	s.requireKept(first, second)
	s.remove(apps["revision"])
}

func TestALargeCRDApplies(t *testing.T) {
	s := newScene(t)
	var fields strings.Builder
	for i := 0; fields.Len() < 400_000; i++ {
		fmt.Fprintf(&fields, "field%d: {type: string, description: %s}, ", i, strings.Repeat("word ", 200))
	}
	manifest := crd(s.namespace+".example.com", fields.String())
	app := s.deliver("app", objects("crd", manifest))
	if size := len(s.json(read(s, s.manifest(manifest)).Object["spec"])); size < 400_000 {
		s.Errorf("the CRD has %d bytes, want all of them", size)
	}
	s.requireQuiet()
	s.remove(app)
}
