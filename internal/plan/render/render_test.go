package render_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
)

const (
	workload = `output: {apiVersion: "v1", kind: "W"}` + "\n"
	output   = `outputs: o: {apiVersion: "v1", kind: "O", metadata: name: "o"}` + "\n"
)

func schematic(source string) *v1beta1.Schematic {
	return &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: source}}
}

func raw(text string) *runtime.RawExtension { return &runtime.RawExtension{Raw: []byte(text)} }

// input is component "web" of type "c", with a trait of type "t" unless that source is empty.
func input(componentSource, traitSource string) render.Input {
	in := render.Input{
		Application: &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Name: "shop", Namespace: "ns"}},
		Revision:    v1beta1.RevisionReference{Name: "shop-v3", Revision: 3, RevisionHash: "abc"},
		Component:   v1beta1.Component{Name: "web", Type: "c"},
		Definitions: &v1beta1.Definitions{
			ComponentDefinitions: map[string]*v1beta1.ComponentDefinition{"c": {Spec: v1beta1.ComponentDefinitionSpec{Schematic: schematic(componentSource)}}},
			TraitDefinitions:     map[string]*v1beta1.TraitDefinition{"t": {Spec: v1beta1.TraitDefinitionSpec{Schematic: schematic(traitSource)}}},
		},
	}
	if traitSource != "" {
		in.Component.Traits = []v1beta1.Trait{{Type: "t"}}
	}
	return in
}

func traitSpec(in *render.Input) *v1beta1.TraitDefinitionSpec {
	return &in.Definitions.TraitDefinitions["t"].Spec
}

func componentSpec(in *render.Input) *v1beta1.ComponentDefinitionSpec {
	return &in.Definitions.ComponentDefinitions["c"].Spec
}

func objects(t *testing.T, in render.Input) []*unstructured.Unstructured {
	t.Helper()
	result, err := render.New(cueeval.NewInProcess(), render.Options{}).Component(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return result.Objects
}

func expect[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestDefinitionLookup(t *testing.T) {
	const other = `output: {apiVersion: "v1", kind: "Other"}`
	for name, tc := range map[string]struct {
		typ, exposed, kind string
		change             func(*render.Input)
	}{
		"a pin is found under its full name": {"c@v2", "c-v2", "Other", func(in *render.Input) {
			in.Definitions.ComponentDefinitions["c@v2"] = &v1beta1.ComponentDefinition{Spec: v1beta1.ComponentDefinitionSpec{Schematic: schematic(other)}}
		}},
		"a pin falls back to the bare name": {"c@v1.2.0", "c-v1.2.0", "W", func(*render.Input) {}},
		"a WorkloadDefinition stands in": {"w", "w", "Other", func(in *render.Input) {
			in.Definitions.WorkloadDefinitions = map[string]*v1beta1.WorkloadDefinition{
				"w": {Spec: v1beta1.WorkloadDefinitionSpec{Schematic: &v1beta1.WorkloadSchematic{Schematic: *schematic(other)}}},
			}
		}},
		"the extension may hold the template": {"c", "c", "Other", func(in *render.Input) {
			*componentSpec(in) = v1beta1.ComponentDefinitionSpec{Extension: raw(`{"template": "output: {apiVersion: \"v1\", kind: \"Other\"}"}`)}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(workload, "")
			in.Component.Type = tc.typ
			tc.change(&in)
			got := objects(t, in)[0]
			expect(t, "kind and type", []string{tc.kind, tc.exposed}, []string{got.GetKind(), got.GetLabels()[oam.LabelWorkloadType]})
		})
	}
}

func TestInvalidInput(t *testing.T) {
	const web, trait = `component "web": `, `component "web", trait "t": `
	source := func(s string) func(*render.Input) {
		return func(in *render.Input) { componentSpec(in).Schematic = schematic(s) }
	}
	for want, change := range map[string]func(*render.Input){
		web + `there is no ComponentDefinition "x"`:                   func(in *render.Input) { in.Component.Type = "x" },
		`component "web", trait "x": there is no TraitDefinition "x"`: func(in *render.Input) { in.Component.Traits[0].Type = "x" },
		trait + "the definition has no CUE template":                  func(in *render.Input) { traitSpec(in).Schematic = nil },
		web + "properties: expected an object":                        func(in *render.Input) { in.Component.Properties = raw("[]") },
		trait + `n: expected int, got "many"`:                         func(in *render.Input) { in.Component.Traits[0].Properties = raw(`{"n":"many"}`) },

		web + `output: an object needs an apiVersion and a kind, got "" and "W"`: source(`output: kind: "W"`),
		web + "output: metadata.name: expected string, got 1":                    source(workload + "output: metadata: name: 1"),
		web + `output: metadata.labels: the value of "a" is not a string`:        source(workload + "output: metadata: labels: a: []"),

		trait + `outputs.o: workloadRefPath "kind.ref": what should hold "ref" is not an object`: func(in *render.Input) {
			traitSpec(in).WorkloadRefPath = "kind.ref"
		},
		web + "the definition's Terraform schematic has no configuration": func(in *render.Input) {
			componentSpec(in).Schematic = &v1beta1.Schematic{Terraform: &v1beta1.TerraformSchematic{}}
		},
		web + "the definition's template has 201 bytes, over the limit of 200 (--max-template-bytes)": source(string(make([]byte, 201))),
		trait + "properties are nested 4 deep, over the limit of 3 (--max-property-depth)": func(in *render.Input) {
			in.Component.Properties, in.Component.Traits[0].Properties = raw(`{"a":[[1]]}`), raw(`{"a":[[{}]]}`)
		},
	} {
		in := input(workload, output+"parameter: n: *1 | int")
		change(&in)
		_, err := render.New(cueeval.NewInProcess(), render.Options{MaxTemplateBytes: 200, MaxPropertyDepth: 3}).Component(t.Context(), in)
		if _, invalid := errors.AsType[*render.InvalidError](err); !invalid || err.Error() != want {
			t.Errorf("got %T %v\nwant %s", err, err, want)
		}
	}
}

var errDown = errors.New("down")

// recording keeps the request and fails.
type recording struct {
	cueeval.Evaluator
	request cueeval.ComponentRequest
}

func (r *recording) Component(_ context.Context, req cueeval.ComponentRequest) (cueeval.ComponentAnswer, error) {
	r.request = req
	return cueeval.ComponentAnswer{}, errDown
}

func TestAFailingEvaluatorIsNotInvalidInput(t *testing.T) {
	_, err := render.New(&recording{}, render.Options{}).Component(t.Context(), input(workload, ""))
	if _, invalid := errors.AsType[*render.InvalidError](err); invalid || !errors.Is(err, errDown) {
		t.Errorf("got %T %v", err, err)
	}
}

func TestRequestsHoldOnlyTheContextThatIsRead(t *testing.T) {
	in := input(workload+"output: n: context.name", "patch: k: context.output.kind")
	in.LiveWorkload = json.RawMessage(`{"kind":"W","status":{"ready":1}}`)
	evaluator := &recording{}
	if _, err := render.New(evaluator, render.Options{}).Component(t.Context(), in); !errors.Is(err, errDown) {
		t.Fatal(err)
	}
	expect(t, "the component's context", `{"name":"web"}`, string(cueeval.Object(evaluator.request.Component.Context)))
	expect(t, "the trait's context", `{}`, string(cueeval.Object(evaluator.request.Traits[0].Context)))
}

func TestResultsBelongToTheCaller(t *testing.T) {
	renderer := render.New(cueeval.NewInProcess(), render.Options{})
	for range 2 {
		result, err := renderer.Component(t.Context(), input(workload+"output: n: 9007199254740993", ""))
		if err != nil {
			t.Fatal(err)
		}
		expect[any](t, "n", int64(9007199254740993), result.Objects[0].Object["n"])
		result.Objects[0].Object["n"] = "changed"
	}
}
