package cueeval_test

import (
	"encoding/json"
	"testing"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

func TestOldListArithmeticKeepsPatchDirectives(t *testing.T) {
	answer, err := cueeval.NewInProcess().Component(t.Context(), cueeval.ComponentRequest{
		Component: cueeval.Template{Source: `output: {args: ["run"], env: [{name: "A", v: 1}]}`},
		Traits: []cueeval.Template{{
			Data: cueeval.Data{Parameter: json.RawMessage(`{"a": [{"name": "B"}], "b": [{"name": "A", "w": 2}]}`)},
			Source: `
let fallback = ["x"]
patch: {
	// +patchStrategy=replace
	args: fallback + context.output.args
	// +patchKey=name
	env: parameter.a + parameter.b
}`,
		}},
	})
	const want = `{"args":["x","run"],"env":[{"name":"A","v":1,"w":2},{"name":"B"}]}`
	if err != nil || string(answer.Workload) != want {
		t.Errorf("got %s, %+v, %v", answer.Workload, answer.Failure, err)
	}
}

// Each form defines _v, which is then "ab".
var oldForms = map[string]string{
	"joined lists":          `_l: ["a"] + ["b"], _v: _l[0] + _l[1]`,
	"a repeated list":       `_l: 2 * ["a", "b"], _v: _l[2] + _l[3]`,
	"a field named error":   `error: "a", _s: {error: "b", copy: error}, _v: error + _s.copy`,
	"an optional error":     `_s: error?: string, _v: string, if _s.error == _|_ {_v: "ab"}`,
	"newer keywords":        `_s: {let fallback = "a", else: "b", both: fallback + else}, _v: _s.both`,
	"lists of unknown kind": `_s: {a: b: c: ["a"]}, _l: _s.a.b.c + [for x in ["b"] {x}], _v: _l[0] + _l[1]`,
}

func TestOldSyntaxWorksInEveryKindOfSource(t *testing.T) {
	for name, form := range oldForms {
		t.Run(name, func(t *testing.T) {
			e, form := cueeval.NewInProcess(), form+"\n"
			answer, err := e.Component(t.Context(), cueeval.ComponentRequest{
				Component: cueeval.Template{Source: form + "output: own: _v"},
				Traits: []cueeval.Template{{Source: form + "patch: trait: _v"}, {
					Source:  "import \"ext/old\"\npatch: imported: old.v",
					Dialect: cueeval.Dialect{Packages: []cueeval.Package{{Path: "ext/old", Files: map[string]string{"a.cue": form + "v: _v"}}}},
				}},
			})
			if err != nil || string(answer.Workload) != `{"own":"ab","trait":"ab","imported":"ab"}` {
				t.Errorf("templates: got %s, %+v, %v", answer.Workload, answer.Failure, err)
			}
			status, err := e.Status(t.Context(), cueeval.StatusRequest{
				Details: form + "d: _v", HealthPolicy: form + `isHealth: _v == "ab"`, CustomStatus: form + "message: _v",
			})
			if err != nil || status.Details["d"] != "ab" || !status.Healthy || status.Message != "ab" {
				t.Errorf("snippets: got %+v, %v", status, err)
			}
		})
	}
}

func TestAPackagesDirectivesCountAsATemplatesDo(t *testing.T) {
	const source = `#Patch: {
		if false {
			// +patchKey=name
			env: [{name: "unused"}]
		}
		if true {env: [{name: "B"}]}
	}`
	answer, err := cueeval.NewInProcess().Component(t.Context(), cueeval.ComponentRequest{
		Component: cueeval.Template{Source: `output: env: [{name: "A"}]`},
		Traits: []cueeval.Template{{
			Source:  "import \"ext/p\"\npatch: p.#Patch",
			Dialect: cueeval.Dialect{Packages: []cueeval.Package{{Path: "ext/p", Files: map[string]string{"a.cue": source}}}},
		}},
	})
	if err != nil || string(answer.Workload) != `{"env":[{"name":"A"},{"name":"B"}]}` {
		t.Errorf("got %s, %+v, %v", answer.Workload, answer.Failure, err)
	}
}
