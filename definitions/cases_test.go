package definitions_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
)

// renderCase is one component, by default a webservice named web that has only an image.
type renderCase struct {
	v1beta1.Component
	Case string `json:"case"`
	// Minor is the cluster's minor version.
	Minor int `json:"minor"`
	// Differs says what KubeVela's definitions do, where ours do otherwise on purpose.
	Differs string `json:"differs"`
}

// eachCaseFile runs check on each file of testdata/cases.
func eachCaseFile(t *testing.T, check func(t *testing.T, path string, cases []renderCase)) {
	paths, err := filepath.Glob("testdata/cases/*.yaml")
	must(t, err)
	for _, path := range paths {
		var cases []renderCase
		must(t, yaml.Unmarshal(read(t, path), &cases))
		t.Run(filepath.Base(path), func(t *testing.T) { check(t, path, cases) })
	}
}

func (c renderCase) application() *v1beta1.Application {
	component := c.Component
	component.Name, component.Type = cmp.Or(c.Name, "web"), cmp.Or(c.Type, "webservice")
	component.Properties = cmp.Or(c.Properties, &runtime.RawExtension{Raw: []byte(`{"image":"i"}`)})
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Name: "shop", Namespace: "default"}}
	app.Spec.Components = []v1beta1.Component{component}
	return app
}

func (c renderCase) render(t *testing.T, defs *v1beta1.Definitions) (*render.Result, error) {
	app := c.application()
	in := input(defs, app, app.Spec.Components[0])
	if c.Minor != 0 {
		in.ClusterVersion.Minor = strconv.Itoa(c.Minor)
	}
	return renderer.Component(t.Context(), in)
}

// brief is an object on one line, without the metadata that every object has.
func brief(t *testing.T, obj *unstructured.Unstructured) string {
	labels := obj.GetLabels()
	maps.DeleteFunc(labels, func(key, _ string) bool {
		return strings.Contains(key, "oam.dev/") && key != oam.LabelTraitResource
	})
	obj.SetLabels(labels)
	text, err := json.Marshal(obj.Object)
	must(t, err)
	return string(text) + "\n"
}

func describeCases(t *testing.T, defs *v1beta1.Definitions, cases []renderCase) string {
	var text strings.Builder
	for _, c := range cases {
		fmt.Fprintf(&text, "# %s\n", c.Case)
		result, err := c.render(t, defs)
		if err != nil {
			fmt.Fprintln(&text, err)
			continue
		}
		for _, obj := range result.Objects {
			text.WriteString(brief(t, obj))
		}
	}
	return text.String()
}

func TestCases(t *testing.T) {
	defs := typed(t, builtIn(t))
	eachCaseFile(t, func(t *testing.T, path string, cases []renderCase) {
		compareGolden(t, strings.TrimSuffix(path, ".yaml")+".golden", describeCases(t, defs, cases))
	})
}
