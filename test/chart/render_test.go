// Package chart_test checks charts/mizzen: what each value renders, and that the result works.
package chart_test

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/test/testenv"
)

const (
	releaseName      = "mizzen"
	releaseNamespace = "delivery"
)

// settings maps the dotted path of a value to its YAML.
type settings map[string]string

// values has the types that a values file gives, so every number is a float.
func (s settings) values(t *testing.T) map[string]any {
	t.Helper()
	values := map[string]any{}
	for path, text := range s {
		var value any
		testenv.Must(t, yaml.Unmarshal([]byte(text), &value))
		testenv.Must(t, unstructured.SetNestedField(values, value, strings.Split(path, ".")...))
	}
	return values
}

func loadChart(t *testing.T) *chartv2.Chart {
	t.Helper()
	chart, err := loader.Load(filepath.Join(testenv.Root(), "charts", "mizzen"))
	testenv.Must(t, err)
	return chart
}

// rendered is a release and its objects.
type rendered struct {
	*releasev1.Release
	objects []*unstructured.Unstructured
}

// tryRender is `helm template`.
func tryRender(t *testing.T, s settings) (rendered, error) {
	t.Helper()
	return tryRenderFor(t, "v1.37.0", s)
}

func tryRenderFor(t *testing.T, kubernetes string, s settings) (_ rendered, err error) {
	t.Helper()
	install := action.NewInstall(action.NewConfiguration())
	install.DryRunStrategy = action.DryRunClient
	install.KubeVersion, err = common.ParseKubeVersion(kubernetes)
	testenv.Must(t, err)
	// Parsing all the definitions would take most of the time, and no value tells one from another.
	chart := loadChart(t)
	chart.Files = slices.DeleteFunc(chart.Files, func(file *common.File) bool {
		isSample := strings.HasSuffix(file.Name, "-worker.yaml") || strings.HasSuffix(file.Name, "-scaler.yaml")
		return path.Dir(file.Name) == "definitions" && !isSample
	})
	return runInstall(t, install, chart, s)
}

func runInstall(t *testing.T, install *action.Install, chart *chartv2.Chart, s settings) (rendered, error) {
	t.Helper()
	install.ReleaseName, install.Namespace = releaseName, releaseNamespace
	result, err := install.RunWithContext(t.Context(), chart, s.values(t))
	if err != nil {
		return rendered{}, err
	}
	release := result.(*releasev1.Release)
	return rendered{release, testenv.Objects(t, release.Manifest)}, nil
}

func render(t *testing.T, s settings) rendered {
	t.Helper()
	r, err := tryRender(t, s)
	testenv.Must(t, err)
	return r
}

// find takes "Kind", "Kind@namespace" or "Kind/name", and returns the first that fits.
func (r rendered) find(query string) *unstructured.Unstructured {
	kind, name, _ := strings.Cut(query, "/")
	kind, namespace, _ := strings.Cut(kind, "@")
	for _, object := range r.objects {
		if object.GetKind() == kind && (namespace == "" || object.GetNamespace() == namespace) && (name == "" || object.GetName() == name) {
			return object
		}
	}
	return nil
}

// field evaluates "QUERY{.json.path}" for the object that find gives, and returns "" for what is absent.
func (r rendered) field(t *testing.T, query string) string {
	t.Helper()
	which, template, _ := strings.Cut(query, "{")
	object := r.find(which)
	if object == nil {
		return ""
	}
	path := jsonpath.New(query).AllowMissingKeys(true)
	testenv.Must(t, path.Parse("{"+template))
	var out strings.Builder
	testenv.Must(t, path.Execute(&out, object.Object))
	return out.String()
}

func (r rendered) deployment(t *testing.T) *appsv1.Deployment {
	t.Helper()
	deployment := &appsv1.Deployment{}
	testenv.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(r.find("Deployment").Object, deployment, true))
	return deployment
}

func (r rendered) args(t *testing.T) []string {
	t.Helper()
	return r.deployment(t).Spec.Template.Spec.Containers[0].Args
}

// stringMap returns the map at "Kind.some.path", which must not be empty.
func (r rendered) stringMap(t *testing.T, path string) map[string]string {
	t.Helper()
	steps := strings.Split(path, ".")
	values, _, err := unstructured.NestedStringMap(r.find(steps[0]).Object, steps[1:]...)
	if err != nil || len(values) == 0 {
		t.Fatalf("%s is empty (%v)", path, err)
	}
	return values
}
