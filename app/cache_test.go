package app

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/store/codec"
	"mizzen.dev/mizzen/test/testenv"
)

func admitToCache(t *testing.T, commandLine string, object client.Object) {
	t.Helper()
	if cached, err := cacheOptions(settings(t, commandLine)).DefaultTransform(object); err != nil || cached != object {
		t.Fatalf("the transform gave %v, %v", cached, err)
	}
}

func TestWhatTheCacheKeeps(t *testing.T) {
	const off = "--feature-gates=InformerCacheFilterUnnecessaryFields=false"
	for name, tc := range map[string]struct {
		commandLine                string
		object                     client.Object
		managedFields, lastApplied bool
	}{
		"an Application loses both":                    {object: &v1beta1.Application{}},
		"a definition loses both":                      {object: &v1beta1.TraitDefinition{}},
		"a tracker is updated whole, so keeps a note":  {object: &v1beta1.ResourceTracker{}, lastApplied: true},
		"a revision is updated whole, so keeps a note": {object: &v1beta1.ApplicationRevision{}, lastApplied: true},
		"with the gate off nothing is lost":            {commandLine: off, object: &v1beta1.Application{}, managedFields: true, lastApplied: true},
	} {
		t.Run(name, func(t *testing.T) {
			tc.object.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "kubectl"}})
			tc.object.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: "{}", "team": "shop"})
			admitToCache(t, tc.commandLine, tc.object)
			annotations := tc.object.GetAnnotations()
			if _, kept := annotations[corev1.LastAppliedConfigAnnotation]; kept != tc.lastApplied || annotations["team"] != "shop" {
				t.Errorf("annotations: %v", annotations)
			}
			if kept := tc.object.GetManagedFields() != nil; kept != tc.managedFields {
				t.Errorf("managedFields: %v", tc.object.GetManagedFields())
			}
		})
	}
}

func TestCachedRevisionsShareTemplatesAcrossCollections(t *testing.T) {
	const template = "output: {apiVersion: \"v1\", kind: \"ConfigMap\"}"
	for commandLine, wantShared := range map[string]bool{"": true, "--feature-gates=SharedDefinitionStorageForApplicationRevision=false": false} {
		var revisions [2]*v1beta1.ApplicationRevision
		for i := range revisions {
			revisions[i] = &v1beta1.ApplicationRevision{}
			revisions[i].Spec.ComponentDefinitions = map[string]*v1beta1.ComponentDefinition{
				"null": nil, "bare": {},
				"note": {Spec: v1beta1.ComponentDefinitionSpec{Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: strings.Clone(template)}}}},
			}
			admitToCache(t, commandLine, revisions[i])
			runtime.GC()
			runtime.GC()
		}
		first := revisions[0].Spec.ComponentDefinitions["note"].Spec.Schematic.CUE.Template
		second := revisions[1].Spec.ComponentDefinitions["note"].Spec.Schematic.CUE.Template
		if shared := unsafe.StringData(first) == unsafe.StringData(second); shared != wantShared || first != template || second != template {
			t.Errorf("%q: shared is %t, with %q and %q", commandLine, shared, first, second)
		}
	}
}

func TestWhichCompressedRevisionsAreCachedPlain(t *testing.T) {
	snapshotWith := func(properties string) *v1beta1.Snapshot {
		snapshot := &v1beta1.Snapshot{}
		snapshot.Application.Spec.Components = []v1beta1.Component{{Name: properties}}
		snapshot.TraitDefinitions = map[string]*v1beta1.TraitDefinition{"null": nil}
		snapshot.ComponentDefinitions = map[string]*v1beta1.ComponentDefinition{
			"note": {Spec: v1beta1.ComponentDefinitionSpec{Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: fmt.Sprint(rand.Perm(500))}}}},
		}
		return snapshot
	}
	for name, tc := range map[string]struct {
		commandLine string
		snapshot    *v1beta1.Snapshot
		isPlain     bool
	}{
		"one that is mostly definitions":     {snapshot: snapshotWith("web"), isPlain: true},
		"not one that would grow":            {snapshot: snapshotWith(strings.Repeat("a", 50_000))},
		"not one that is over the limit":     {snapshot: snapshotWith("web"), commandLine: "--max-decompressed-bytes=1000"},
		"none if definitions are not shared": {snapshot: snapshotWith("web"), commandLine: "--feature-gates=SharedDefinitionStorageForApplicationRevision=false"},
	} {
		t.Run(name, func(t *testing.T) {
			compression, err := codec.Encode(tc.snapshot, v1beta1.CodecZstd, 1<<20)
			testenv.Must(t, err)
			stored := v1beta1.ApplicationRevisionSpec{Compression: compression}
			first, second := &v1beta1.ApplicationRevision{Spec: stored}, &v1beta1.ApplicationRevision{Spec: stored}
			admitToCache(t, tc.commandLine, first)
			runtime.GC()
			admitToCache(t, tc.commandLine, second)
			shared := first.Spec.ComponentDefinitions["note"]
			before := templateAddress(shared)
			admitToCache(t, tc.commandLine, second) // as client-go does with a streamed list
			if templateAddress(shared) != before {
				t.Error("the transform has written to a shared definition")
			}
			want := stored
			if tc.isPlain {
				want = v1beta1.ApplicationRevisionSpec{Snapshot: *tc.snapshot}
			}
			if diff := cmp.Diff(want, second.Spec); diff != "" || first.Spec.ComponentDefinitions["note"] != second.Spec.ComponentDefinitions["note"] {
				t.Errorf("want one copy of the definition, and the spec (-want +got):\n%s", diff)
			}
		})
	}
}

func templateAddress(definition *v1beta1.ComponentDefinition) *byte {
	if definition == nil {
		return nil
	}
	return unsafe.StringData(definition.Spec.Schematic.CUE.Template)
}
