package definitions_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// kubeVelas loads KubeVela's own definitions, which these tests run beside ours.
func kubeVelas(t *testing.T) *v1beta1.Definitions {
	t.Helper()
	objects, err := testenv.KubeVelaDefinitions()
	must(t, err)
	if len(objects) == 0 {
		t.Skipf("%s does not name a folder of KubeVela's definitions", testenv.KubeVelaDefinitionsVariable)
	}
	return typed(t, objects)
}

func isOwn(definition string) bool { return slices.Contains(testenv.OwnDefinitions, definition) }

func TestOursRenderAsKubeVelas(t *testing.T) {
	ours, theirs := typed(t, builtIn(t)), kubeVelas(t)
	paths, err := filepath.Glob("examples/*.yaml")
	must(t, err)
	for _, path := range append(paths, "testdata/corners.yaml") {
		app := applications(t, read(t, path))[0]
		for _, component := range app.Spec.Components {
			// KubeVela's give an Ingress of a version that is gone. The cases cover them.
			if isOwn(component.Type) || path == "examples/ingress.yaml" || path == "examples/pure-ingress.yaml" {
				continue
			}
			want, wantErr := renderer.Component(t.Context(), input(theirs, app, component))
			got, err := renderer.Component(t.Context(), input(ours, app, component))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s, %s: errors %v and %v (-theirs +ours):\n%s", path, component.Name, wantErr, err, diff)
			}
		}
	}
}

func TestCasesDifferFromKubeVelasOnlyOnPurpose(t *testing.T) {
	ours, theirs := typed(t, builtIn(t)), kubeVelas(t)
	eachCaseFile(t, func(t *testing.T, _ string, cases []renderCase) {
		for _, c := range cases {
			want, wantErr := c.render(t, theirs)
			got, err := c.render(t, ours)
			switch diff := cmp.Diff(want, got); {
			case diff != "" && c.Differs == "":
				t.Errorf("%s: errors %v and %v (-theirs +ours):\n%s", c.Case, wantErr, err, diff)
			case diff == "" && c.Differs != "":
				t.Errorf("%s: there is no difference, though it is said that KubeVela %s", c.Case, c.Differs)
			}
		}
	})
}

func TestAttributesAreKubeVelas(t *testing.T) {
	ours, theirs := typed(t, builtIn(t)), kubeVelas(t)
	options := cmp.Options{
		cmpopts.EquateEmpty(),
		cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Schematic" || p.Last().String() == ".Status" }, cmp.Ignore()),
	}
	check := func(name string, want, got any) {
		if diff := cmp.Diff(want, got, options); diff != "" {
			t.Errorf("%s (-theirs +ours):\n%s", name, diff)
		}
	}
	for name, def := range ours.ComponentDefinitions {
		if isOwn(name) {
			continue
		}
		check(name, theirs.ComponentDefinitions[name].Spec, def.Spec)
		check(name, theirs.ComponentDefinitions[name].Labels, def.Labels)
	}
	for name, def := range ours.WorkflowStepDefinitions {
		if isOwn(name) {
			continue
		}
		check(name, theirs.WorkflowStepDefinitions[name].Labels, def.Labels)
		if name != "webhook" { // KubeVela's is misspelt
			check(name, categoryOf(theirs.WorkflowStepDefinitions[name]), categoryOf(def))
		}
	}
	for name, def := range ours.PolicyDefinitions {
		if !isOwn(name) {
			check(name, theirs.PolicyDefinitions[name].Labels, def.Labels)
		}
	}
	for name, def := range ours.TraitDefinitions {
		check(name, theirs.TraitDefinitions[name].Spec, def.Spec)
		check(name, theirs.TraitDefinitions[name].Labels, def.Labels)
	}
}

func TestWeHaveAllOfKubeVelasAndTheParametersOfTheDeprecatedOnes(t *testing.T) {
	kubeVelas(t) // which skips the test without them
	theirs, err := testenv.KubeVelaDefinitions()
	must(t, err)
	ours := builtIn(t)
	for _, def := range theirs {
		i := slices.IndexFunc(ours, func(own *unstructured.Unstructured) bool {
			return own.GetKind() == def.GetKind() && own.GetName() == def.GetName()
		})
		if i < 0 {
			t.Errorf("there is no %s %s", def.GetKind(), def.GetName())
			continue
		}
		if !isDeprecated(def) {
			continue
		}
		want, got := publishedSchema(t, templateOf(t, def)), publishedSchema(t, templateOf(t, ours[i]))
		if def.GetName() == "pvc" { // KubeVela's schema lacks the path that a raw device takes in place of mountPath
			mount := want.Properties["volumesToMount"].Items
			mount.Properties["devicePath"], mount.Required = &schema{Type: "string"}, []string{"name"}
		}
		if diff := cmp.Diff(want, got, sameMeaning); diff != "" {
			t.Errorf("%s (-theirs +ours):\n%s", def.GetName(), diff)
		}
	}
}

func TestHealthDiffersFromKubeVelasOnlyOnPurpose(t *testing.T) {
	checkHealth(t, kubeVelas(t), func(c healthCase) string { return c.Differs })
}
