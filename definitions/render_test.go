package definitions_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/definitions"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var renderer = render.New(withStandInChart{cueeval.NewInProcess()}, render.Options{OmitComponentRevisionLabel: true})

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// shared finds reference data beside the checkout.
func shared(t testing.TB, path string) string {
	t.Helper()
	path = filepath.Join("..", "..", "shared", path)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the reference data is absent: %v", err)
	}
	return path
}

func builtIn(t testing.TB) []*unstructured.Unstructured {
	t.Helper()
	objects, err := definitions.Objects("vela-system")
	must(t, err)
	return objects
}

// typed fails on a field that the API types lack, which the API server would drop.
func typed(t testing.TB, objects []*unstructured.Unstructured) *v1beta1.Definitions {
	t.Helper()
	defs := &v1beta1.Definitions{
		ComponentDefinitions:    map[string]*v1beta1.ComponentDefinition{},
		TraitDefinitions:        map[string]*v1beta1.TraitDefinition{},
		PolicyDefinitions:       map[string]*v1beta1.PolicyDefinition{},
		WorkflowStepDefinitions: map[string]*v1beta1.WorkflowStepDefinition{},
	}
	for _, obj := range objects {
		convert := func(into any) {
			must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(obj.Object, into, true))
		}
		switch name := obj.GetName(); obj.GetKind() {
		case "ComponentDefinition":
			defs.ComponentDefinitions[name] = &v1beta1.ComponentDefinition{}
			convert(defs.ComponentDefinitions[name])
		case "TraitDefinition":
			defs.TraitDefinitions[name] = &v1beta1.TraitDefinition{}
			convert(defs.TraitDefinitions[name])
		case "PolicyDefinition":
			defs.PolicyDefinitions[name] = &v1beta1.PolicyDefinition{}
			convert(defs.PolicyDefinitions[name])
		case "WorkflowStepDefinition":
			defs.WorkflowStepDefinitions[name] = &v1beta1.WorkflowStepDefinition{}
			convert(defs.WorkflowStepDefinitions[name])
		}
	}
	return defs
}

func applications(t testing.TB, data []byte) (apps []*v1beta1.Application) {
	t.Helper()
	decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(data))
	for {
		app := &v1beta1.Application{}
		err := decoder.Decode(app)
		if errors.Is(err, io.EOF) {
			return apps
		}
		must(t, err)
		if app.Kind == "Application" {
			apps = append(apps, app)
		}
	}
}

func input(defs *v1beta1.Definitions, app *v1beta1.Application, component v1beta1.Component) render.Input {
	return render.Input{
		Application: app, Definitions: defs, Component: component,
		Revision:       v1beta1.RevisionReference{Name: app.Name + "-v1", Revision: 1},
		ClusterVersion: version.Info{Major: "1", Minor: "37"}, PostDispatch: true,
	}
}

func checkGolden(t *testing.T, source string, describe func(*unstructured.Unstructured) string) {
	defs, app := typed(t, builtIn(t)), applications(t, read(t, source))[0]
	app.Namespace = "default"
	var got strings.Builder
	for _, component := range app.Spec.Components {
		result, err := renderer.Component(t.Context(), input(defs, app, component))
		if err != nil {
			fmt.Fprintf(&got, "# %v\n", err)
			continue
		}
		for _, obj := range result.Objects {
			got.WriteString(describe(obj))
		}
	}
	compareGolden(t, filepath.Join("testdata", strings.TrimSuffix(filepath.Base(source), ".yaml")+".golden"), got.String())
}

func compareGolden(t *testing.T, golden, got string) {
	if *update {
		must(t, os.WriteFile(golden, []byte(got), 0o644))
	}
	if diff := cmp.Diff(string(read(t, golden)), got); diff != "" {
		t.Errorf("%s differs; -update rewrites it (-want +got):\n%s", golden, diff)
	}
}

// rendersObjects tells components and traits from policies and steps, which only a controller can run.
func rendersObjects(def *unstructured.Unstructured) bool {
	return def.GetKind() == "ComponentDefinition" || def.GetKind() == "TraitDefinition"
}

func checkExampleUses(t *testing.T, path, typ string) {
	if typ == "envbinding" { // it only describes this type
		typ = "env-binding"
	}
	spec := applications(t, read(t, path))[0].Spec
	for _, policy := range spec.Policies {
		if policy.Type == typ {
			return
		}
	}
	if spec.Workflow != nil {
		for _, step := range spec.Workflow.Steps {
			if step.Type == typ {
				return
			}
		}
	}
	t.Errorf("%s has no policy or step of type %s", path, typ)
}

func TestEveryDefinitionHasAnExample(t *testing.T) {
	for _, def := range builtIn(t) {
		t.Run(def.GetName(), func(t *testing.T) {
			path := filepath.Join("examples", def.GetName()+".yaml")
			if !rendersObjects(def) {
				checkExampleUses(t, path, def.GetName())
				return
			}
			checkGolden(t, path, func(obj *unstructured.Unstructured) string {
				text, err := yaml.Marshal(obj.Object)
				must(t, err)
				return "---\n" + string(text)
			})
		})
	}
}

func TestCorners(t *testing.T) {
	checkGolden(t, "testdata/corners.yaml", func(obj *unstructured.Unstructured) string {
		labels := obj.GetLabels()
		for key := range labels {
			if strings.Contains(key, "oam.dev/") {
				delete(labels, key)
			}
		}
		obj.SetLabels(labels)
		text, err := json.Marshal(obj.Object)
		must(t, err)
		return string(text) + "\n"
	})
}
