package definitions_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
)

func TestCorpus(t *testing.T) {
	checkCorpus(t, typed(t, builtIn(t)))
}

func TestCorpusWithKubeVelasDefinitions(t *testing.T) {
	// In app2, their expose renders a Service that the API server refuses.
	checkCorpus(t, kubeVelas(t), "app2")
}

// checkCorpus renders the cases that need only defs, and no workflow. What vela-core delivered
// also holds the API server's defaults, so ours must be a subset of it.
func checkCorpus(t *testing.T, defs *v1beta1.Definitions, except ...string) {
	corpus := shared(t, "corpus")
	cases, err := os.ReadDir(corpus)
	must(t, err)
	checked := 0
	for _, dir := range cases {
		apps := applications(t, read(t, filepath.Join(corpus, dir.Name(), "input.yaml")))
		if slices.Contains(except, dir.Name()) || slices.ContainsFunc(apps, func(app *v1beta1.Application) bool { return !needsOnly(defs, app) }) {
			continue
		}
		checked++
		t.Run(dir.Name(), func(t *testing.T) {
			var expected struct{ Objects []*unstructured.Unstructured }
			must(t, yaml.Unmarshal(read(t, filepath.Join(corpus, dir.Name(), "expected.yaml")), &expected))
			rendered := renderAll(t, defs, apps)
			if len(rendered) != len(expected.Objects) {
				t.Errorf("got %d objects, want %d", len(rendered), len(expected.Objects))
			}
			for _, obj := range rendered {
				checkDelivered(t, obj, expected.Objects)
			}
		})
	}
	t.Logf("checked %d of %d cases", checked, len(cases))
	if checked == 0 {
		t.Error("no case applies")
	}
}

func needsOnly(defs *v1beta1.Definitions, app *v1beta1.Application) bool {
	return app.Spec.Workflow == nil && !slices.ContainsFunc(app.Spec.Components, func(c v1beta1.Component) bool {
		return render.FindComponent(defs, c.Type) == nil ||
			slices.ContainsFunc(c.Traits, func(trait v1beta1.Trait) bool { return render.FindTrait(defs, trait.Type) == nil })
	})
}

func renderAll(t *testing.T, defs *v1beta1.Definitions, apps []*v1beta1.Application) (objects []*unstructured.Unstructured) {
	for _, app := range apps {
		for _, component := range app.Spec.Components {
			result, err := renderer.Component(t.Context(), input(defs, app, component))
			must(t, err)
			objects = append(objects, result.Objects...)
		}
	}
	return objects
}

func checkDelivered(t *testing.T, obj *unstructured.Unstructured, delivered []*unstructured.Unstructured) {
	i := slices.IndexFunc(delivered, func(d *unstructured.Unstructured) bool {
		return d.GetKind() == obj.GetKind() && d.GetName() == obj.GetName()
	})
	if i < 0 {
		t.Errorf("%s %s is not expected", obj.GetKind(), obj.GetName())
		return
	}
	unstructured.RemoveNestedField(obj.Object, "metadata", "labels", oam.LabelAppRevisionHash)
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", oam.AnnotationTraitIndex)
	if obj.GetAPIVersion() == "autoscaling/v1" && delivered[i].GetAPIVersion() == "autoscaling/v2" {
		asAutoscalingV2(obj)
	}
	stringData, _, _ := unstructured.NestedStringMap(obj.Object, "stringData")
	for key, value := range stringData {
		must(t, unstructured.SetNestedField(obj.Object, base64.StdEncoding.EncodeToString([]byte(value)), "data", key))
		delete(obj.Object, "stringData")
	}
	for _, difference := range notIn(delivered[i].Object, obj.Object, obj.GetKind()+"/"+obj.GetName()) {
		t.Error(difference)
	}
}

// asAutoscalingV2 converts an autoscaler to the version in which the corpus was read back.
func asAutoscalingV2(obj *unstructured.Unstructured) {
	spec := obj.Object["spec"].(map[string]any)
	target := map[string]any{"averageUtilization": spec["targetCPUUtilizationPercentage"]}
	spec["metrics"] = []any{map[string]any{"resource": map[string]any{"name": "cpu", "target": target}}}
	delete(spec, "targetCPUUtilizationPercentage")
	obj.SetAPIVersion("autoscaling/v2")
}

// notIn lists what got has and want lacks. The API server drops empty values and rewrites quantities.
func notIn(want, got any, path string) (differences []string) {
	switch got := got.(type) {
	case map[string]any:
		fields, _ := want.(map[string]any)
		for name, value := range got {
			differences = append(differences, notIn(fields[name], value, path+"."+name)...)
		}
		return differences
	case []any:
		if items, _ := want.([]any); len(items) == len(got) {
			for i := range got {
				differences = append(differences, notIn(items[i], got[i], fmt.Sprintf("%s[%d]", path, i))...)
			}
			return differences
		}
	default:
		if got == want || want == nil && (got == "" || got == int64(0) || got == false) || sameQuantity(want, got) {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s: got %v, want %v", path, got, want)}
}

func sameQuantity(want, got any) bool {
	quantity, err := resource.ParseQuantity(fmt.Sprint(got))
	return err == nil && quantity.String() == want
}
