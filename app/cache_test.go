package app

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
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
