package extensions_test

import (
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

// sceneOwners has the name of the top-level test of each scene, by the scene's namespace.
var sceneOwners sync.Map

func topLevelName(t testing.TB) string {
	name, _, _ := strings.Cut(t.Name(), "/")
	return name
}

// deleteLeftovers empties the scenes of earlier tests, whose objects every new manager would otherwise reconcile.
func deleteLeftovers(t testing.TB) {
	t.Helper()
	var ended []string
	for namespace, owner := range sceneOwners.Range {
		if owner != topLevelName(t) {
			ended = append(ended, namespace.(string))
			sceneOwners.Delete(namespace)
		}
	}
	if len(ended) > 0 {
		env.DeleteLeftovers(t, ended, &v1beta1.Application{}, &v1beta1.ApplicationRevision{}, &v1beta1.ResourceTracker{},
			&extensions.ExternalResource{}, &extensions.VSphereAntiAffinity{}, &extensions.ApplicationState{}, &corev1.ConfigMap{}, &corev1.Secret{})
	}
}
