// Package testchart renders Mizzen's chart for tests that run with what it installs. It is apart from testenv, which needs no Helm.
package testchart

import (
	"path/filepath"
	"testing"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/test/testenv"
)

// Latest is the Kubernetes version to render for where no server is at hand.
const Latest = "v1.37.0"

// Render returns the objects of a release named mizzen, for a version of Kubernetes.
func Render(t testing.TB, kubernetes, namespace string, values map[string]any) []*unstructured.Unstructured {
	t.Helper()
	objects, err := TryRender(t, kubernetes, namespace, values)
	testenv.Must(t, err)
	return objects
}

// TryRender is Render for values that the chart may refuse.
func TryRender(t testing.TB, kubernetes, namespace string, values map[string]any) ([]*unstructured.Unstructured, error) {
	t.Helper()
	chart, err := loader.Load(filepath.Join(testenv.Root(), "charts", "mizzen"))
	testenv.Must(t, err)
	install := action.NewInstall(action.NewConfiguration())
	install.DryRunStrategy, install.ReleaseName, install.Namespace = action.DryRunClient, "mizzen", namespace
	install.KubeVersion, err = common.ParseKubeVersion(kubernetes)
	testenv.Must(t, err)
	release, err := install.RunWithContext(t.Context(), chart, values)
	if err != nil {
		return nil, err
	}
	return testenv.Objects(t, release.(*releasev1.Release).Manifest), nil
}
