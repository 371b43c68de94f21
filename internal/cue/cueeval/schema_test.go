package cueeval_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/cue/schema"
)

// askSchema sends the request and its answer through JSON, as an evaluator process does.
func askSchema(t *testing.T, template cueeval.Template) cueeval.SchemaAnswer {
	t.Helper()
	served, err := cueeval.Serve(t.Context(), cueeval.NewInProcess(), cueeval.Request{Schema: &cueeval.SchemaRequest{Template: template}})
	if err != nil {
		t.Fatal(err)
	}
	var answer cueeval.Answer
	if data, _ := json.Marshal(served); json.Unmarshal(data, &answer) != nil {
		t.Fatalf("cannot read %s", data)
	}
	return answer.Schema
}

func TestSchemaOfParameter(t *testing.T) {
	const onlyA = `{"properties":{"a":{"title":"a","type":"string"}},"required":["a"],"type":"object"}`
	for name, tc := range map[string]struct{ source, want string }{
		"none": {`output: {}`, `{"type":"object"}`},
		"comments": {
			"parameter: {\n// A note.\n// +usage=The size\n// +short=s\n// +immutable\na?: *1 | int\n}",
			`{"properties":{"a":{"default":1,"description":"The size","title":"a","type":"integer","x-immutable":true}},"type":"object"}`,
		},
		"a definition and a let clause": {"let S = string\n#P: a: S\nparameter: #P", onlyA},
		"a standard import":             {"import \"strings\"\nparameter: a?: strings.MinRunes(2)", `{"properties":{"a":{"minLength":2,"title":"a","type":"string"}},"type":"object"}`},
		"a step's packages":             {"import (\"vela/op\", \"vela/kube\", \"strings\")\nx: op.#Apply & kube.#Read & strings.ToUpper(\"\")\nparameter: a: string", onlyA},
		"a type from a step's package":  {"import \"vela/op\"\nparameter: a: op.#Name.x & string", onlyA},
		"a default from the context":    {`parameter: a: *"\(context.name)-x" | string`, onlyA},
		"a declared context":            {"context: name: string\nparameter: a: string | *context.name", onlyA},
		"a fault elsewhere":             {"output: 1 & 2\nparameter: a: string", onlyA},
		"old list arithmetic": {
			`parameter: a?: *(["x"] + ["y"]) | [...string]`,
			`{"properties":{"a":{"default":["x","y"],"items":{"type":"string"},"title":"a","type":"array"}},"type":"object"}`,
		},
		"a list of fixed length": {`parameter: a?: [int]`, `{"properties":{"a":{"items":{"type":"integer"},"title":"a","type":"array"}},"type":"object"}`},
		"a condition with no default": {
			`parameter: {a: "x" | "y", n: *1 | int, if a == "x" {b: int}}`,
			`{"properties":{"a":{"enum":["x","y"],"title":"a","type":"string"},"n":{"default":1,"title":"n","type":"integer"}},"required":["a","n"],"type":"object"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := askSchema(t, cueeval.Template{Source: tc.source}); string(got.OpenAPI) != tc.want {
				t.Errorf("got %s %s\nwant %s", got.OpenAPI, got.Problem, tc.want)
			}
		})
	}
	t.Run("a type from a Package", func(t *testing.T) {
		template := cueeval.Template{Source: "import \"example.com/shared\"\nparameter: shared.#P"}
		template.Packages = []cueeval.Package{{Path: "example.com/shared", Files: map[string]string{"p.cue": "package shared\n#P: a: string"}}}
		if got := askSchema(t, template); string(got.OpenAPI) != onlyA {
			t.Errorf("got %s %s", got.OpenAPI, got.Problem)
		}
	})
}

func TestRecursiveAndDeepParametersHaveASchema(t *testing.T) {
	for _, field := range []string{
		"next?: #Node", "children?: [...#Node]", "byName?: [string]: #Node", "next: *null | #Node", "pair?: [#Node, #Node]",
		"a?: #Node, b?: [...#Node], c?: string | #Node", strings.Repeat("a?: ", 14) + "int", strings.Repeat("a?: ", 40) + "int",
	} {
		t.Run(field, func(t *testing.T) {
			got := askSchema(t, cueeval.Template{Source: "#Node: {name: string, " + field + "}\nparameter: #Node"})
			if s, err := schema.Parse(got.OpenAPI); err != nil || s.Properties["name"].TypeName() != "string" {
				t.Errorf("got %s %s: %v", got.OpenAPI, got.Problem, err)
			}
		})
	}
}

func TestSchemaTellsWhatIsWrong(t *testing.T) {
	for name, tc := range map[string]struct{ source, invalid, problem string }{
		"missing data is no fault":    {source: "output: {a: context.x.y, b: parameter.n + 1, if parameter.on {c: 1}}\nparameter: {n: int, on: bool}"},
		"nor is an empty list":        {source: "output: a: parameter.l[0].x\nparameter: l: [...{x: int}]"},
		"a syntax error":              {"output: {", "syntax error", "syntax error"},
		"an unknown name":             {source: "\noutput: a: nobody", invalid: `"nobody" not found, at line 2`},
		"a conflict":                  {source: "output: a: 1 & 2", invalid: "output.a: conflicting values"},
		"an unknown import":           {source: "import \"vela/op\"\noutput: op.#X", invalid: "vela/op"},
		"a conflict in the parameter": {"parameter: a: int & string", "parameter.a", "parameter.a"},
	} {
		t.Run(name, func(t *testing.T) {
			got := askSchema(t, cueeval.Template{Source: tc.source})
			says := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
			if !says(got.Invalid, tc.invalid) || !says(got.Problem, tc.problem) {
				t.Errorf("got invalid %q and problem %q", got.Invalid, got.Problem)
			}
		})
	}
}

func TestOutputKindsAreThoseThatNoPropertyChanges(t *testing.T) {
	got := askSchema(t, cueeval.Template{Source: `
output: {apiVersion: "apps/v1", kind: "Deployment", metadata: name: context.name}
outputs: {
	a: {apiVersion: "v1", kind: "Service"}
	b: {apiVersion: "v1", kind: "Service"}
	c: {apiVersion: "v1", kind: parameter.kind}
	if parameter.on {d: {apiVersion: "v1", kind: "Secret"}}
}
parameter: {kind: *"Pod" | string, on: bool}`})
	want := []cueeval.OutputKind{{APIVersion: "apps/v1", Kind: "Deployment"}, {APIVersion: "v1", Kind: "Service"}}
	if diff := cmp.Diff(want, got.OutputKinds); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
