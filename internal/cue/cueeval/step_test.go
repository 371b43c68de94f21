package cueeval_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// callsOfStep answers each call of a template from replies, by function, and returns the calls and the last answer.
func callsOfStep(t *testing.T, source string, replies map[string]string) (calls []string, last cueeval.StepAnswer) {
	t.Helper()
	evaluator, req := cueeval.NewInProcess(), cueeval.StepRequest{Template: cueeval.Template{Source: source}}
	for {
		answer, err := evaluator.Step(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		if answer.Call == nil {
			return calls, answer
		}
		calls = append(calls, answer.Call.Site.String()+" "+string(answer.Call.Params))
		req.Results = append(req.Results, cueeval.Result{Site: answer.Call.Site, Value: json.RawMessage(replies[answer.Call.Function])})
	}
}

func TestAStepsCallsInBothSpellings(t *testing.T) {
	calls, last := callsOfStep(t, `import ("vela/builtin", "vela/op", "vela/util")
if text.str == "a" {uncovered: builtin.#Message & {$params: message: text.str}}
text: op.#ConvertString & {bt: 'a'}
patched: util.#PatchK8sObject & {$params: {value: a: 1, patch: b: int}}`, map[string]string{"string": `{"str":"a"}`})
	want := []string{`text {"bt":"YQ=="}`, `uncovered {"message":"a"}`, `patched {"value":{"a":1}}`}
	if diff := cmp.Diff(want, calls); diff != "" || last.Failure != nil {
		t.Errorf("failure %v; calls (-want +got):\n%s", last.Failure, diff)
	}
}

func TestAStepDoesNotSucceedPastAnUndecidedCondition(t *testing.T) {
	_, last := callsOfStep(t, `import "vela/op"
get: op.#DoVar & {path: "x"}
if !get.value.ready {wait: op.#ConditionalWait}`, map[string]string{"var": `{"value":{}}`})
	if last.Failure == nil || !strings.Contains(last.Failure.Message, "ready") {
		t.Errorf("the failure is %+v; want one that names the field", last.Failure)
	}
}

func TestAMissingValueThatNoCallNeedsDoesNotFailAStep(t *testing.T) {
	if _, last := callsOfStep(t, "parameter: optional?: string\nunused: parameter.optional\nnested: text: \"\\(parameter.optional)\"", nil); last.Failure != nil {
		t.Error(last.Failure.Message)
	}
}

func TestExpressionsOfAStep(t *testing.T) {
	for expression, want := range map[string]string{
		`a.list[1] + 1`:                           `9007199254740994`,
		`outputs.my-service.port`:                 `80`,
		`outputs["my-service"]`:                   `{"port":80}`,
		`conditional`:                             `"yes"`,
		`_hidden`:                                 `true`,
		`json.Marshal(a.list[:1])`:                `"[1]"`,
		"import \"strconv\"\nstrconv.Quote(\"\")": `"\"\""`,
		`a.absent`:                                ``,
		`open`:                                    ``,
		`(`:                                       ``,
		``:                                        ``,
	} {
		answer, err := cueeval.NewInProcess().Step(t.Context(), cueeval.StepRequest{
			Template: cueeval.Template{Source: "a: list: [1, 9007199254740993]\nif true {conditional: \"yes\"}\n_hidden: true\nopen: string"},
			Fields:   map[string]json.RawMessage{"outputs": json.RawMessage(`{"my-service":{"port":80}}`)},
			Report:   &cueeval.StepReport{Expressions: []string{expression}},
		})
		if err != nil || string(answer.Values[0].JSON) != want || (want == "") != (answer.Values[0].Problem != "") {
			t.Errorf("%q gives %s, %q, %v; want %s", expression, answer.Values[0].JSON, answer.Values[0].Problem, err, want)
		}
	}
}

func TestEveryStepPackageCompiles(t *testing.T) {
	packages, err := fs.ReadDir(os.DirFS("../cuepkg"), "step")
	if err != nil || len(packages) == 0 {
		t.Fatalf("found %d packages: %v", len(packages), err)
	}
	for _, p := range packages {
		if _, last := callsOfStep(t, "import p \"vela/"+p.Name()+"\"\n#use: p", nil); last.Failure != nil {
			t.Errorf("vela/%s: %s", p.Name(), last.Failure.Message)
		}
	}
}
