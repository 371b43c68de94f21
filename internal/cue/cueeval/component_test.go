package cueeval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func template(source, parameter string) Template {
	return Template{Source: source, Data: Data{Parameter: json.RawMessage(parameter)}}
}

// overTheWire sends a value through JSON, as a pipe to another process would.
func overTheWire[T any](t *testing.T, in T) (out T) {
	t.Helper()
	data, err := json.Marshal(in)
	if err := errors.Join(err, json.Unmarshal(data, &out)); err != nil {
		t.Fatal(err)
	}
	return out
}

// evaluate sums up the answer as "workload trait/key=object ..." or "trait: failure".
func evaluate(t *testing.T, component Template, traits ...Template) string {
	t.Helper()
	answer, err := NewInProcess().Component(t.Context(), overTheWire(t, ComponentRequest{Component: component, Traits: traits}))
	if err != nil {
		t.Fatal(err)
	}
	answer = overTheWire(t, answer)
	if answer.Failure != nil {
		return fmt.Sprintf("%d: %s", answer.Failure.Trait, answer.Failure.Message)
	}
	summary := string(answer.Workload)
	for _, o := range answer.Outputs {
		summary += fmt.Sprintf(" %d/%s=%s", o.Trait, o.Key, o.Object)
	}
	return summary
}

func TestComponentTemplate(t *testing.T) {
	const passOn, text = "output: parameter", `{"#d":"\\(context)","_h":"\"}\nx: {","a-b":"// +patchKey=x"}`
	for name, tc := range map[string]struct{ source, parameter, want string }{
		"numbers keep their digits": {passOn, `{"a":9007199254740993,"b":-0.10,"c":123456789012345678901234567890}`, `{"a":9007199254740993,"b":-0.10,"c":123456789012345678901234567890}`},
		"text stays text":           {passOn, text, text},
		"the schema orders fields":  {"output: l: [for k, _ in parameter {k}], parameter: {z: int, m: *1 | int}", `{"b":1,"z":2,"a":3}`, `{"l":["z","m","a","b"]}`},
		"outputs come in order, without hidden, optional and # fields": {
			"output: {}, outputs: {z: n: 1, _h: {}, #D: {}, o?: {}, a: n: 2}", "", `{} -1/z={"n":1} -1/a={"n":2}`,
		},
		"a conflict that the data averts is none":   {"output: {}, if parameter.a == _|_ {x: 1 & 2}", `{"a":1}`, `{}`},
		"an unused missing property passes":         {"output: {}, parameter: a: string", "", `{}`},
		"an undecided condition in outputs passes":  {"output: {}, parameter: a?: bool, outputs: {if parameter.a {x: {}}}", "", `{}`},
		"errs that is not a list of strings is not": {"output: {}, errs: [1]", "", `{}`},
		"the standard library is there":             {"import \"strings\"\noutput: a: strings.ToUpper(\"a\")", "", `{"a":"A"}`},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, evaluate(t, template(tc.source, tc.parameter))); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestFailuresNameTheCause(t *testing.T) {
	schema := func(s string) string { return "output: parameter\nparameter: " + s }
	for name, tc := range map[string]struct{ source, parameter, want string }{
		"a wrong type":        {schema("n: *1 | int"), `{"n":"many"}`, `n: expected int, got "many"`},
		"a wrong choice":      {schema(`p?: [...{x: *"a" | "b"}]`), `{"p":[{},{"x":"c"}]}`, `p[1].x: expected "a" or "b", got "c"`},
		"a broken bound":      {schema("n: int & <10"), `{"n":10}`, `n: expected int & <10, got 10`},
		"a scalar for a list": {schema("l: [...string]"), `{"l":"x"}`, `l: expected a list, got "x"`},
		"a value in a map":    {schema("[string]: string"), `{"a.b":1}`, `"a.b": expected string, got 1`},
		"an unknown property": {"#P: a?: int\n" + schema("#P"), `{"b":1}`, `b: unknown property`},
		"one of two shapes":   {schema("*close({e: [string]: string}) | close({c: int})"), `{"e":{"A":1}}`, `e.A: expected string, got 1`},
		"missing properties":  {"output: {a: parameter.a, b: \"x\\(parameter.b.c)\"}, parameter: {a: string, b: c: int, unused: int}", "", "a, b.c: required"},
		"a required field":    {"output: a: parameter.a, parameter: a!: string", "", "a: required"},
		"a gap in the output": {"output: l: [{a: string}]", "", "output: l[0].a: has no value"},
		"a conflict anywhere": {"output: {}\nx: 1 & 2", "", "x: conflicting values 2 and 1, at line 2 of the definition's CUE"},
		"errs, on one line":   {`output: {}, errs: ["a\nb", "c"]`, "", "a b; c"},
		"an empty errs entry": {`output: {}, errs: [""]`, "", "the template's errs holds an empty message"},
		"no output":           {"a: 1", "", "the definition's template has no output"},
		"a scalar output":     {"output: {}, outputs: a: 1", "", "outputs.a: expected an object, got 1"},
		"bad syntax":          {"output: {\n", "", "syntax error: expected '}', found 'EOF', at line 1 of the definition's CUE"},
		"an unknown name":     {"output: a: nope", "", `output.a: reference "nope" not found, at line 1 of the definition's CUE`},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff("-1: "+tc.want, evaluate(t, template(tc.source, tc.parameter))); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestTraits(t *testing.T) {
	const component = "output: a: *1 | int, outputs: x: n: 1"
	for name, tc := range map[string]struct {
		traits []string
		want   string
	}{
		"a trait sees earlier patches": {[]string{"patch: a: 2", "patch: b: context.output.a"}, `{"a":2,"b":2} -1/x={"n":1}`},
		"a trait's output is ignored":  {[]string{"output: a: 2"}, `{"a":1} -1/x={"n":1}`},
		"the last output of a key is seen": {
			[]string{"outputs: x: n: 2", "patch: b: context.outputs.x.n"}, `{"a":1,"b":2} -1/x={"n":1} 0/x={"n":2}`,
		},
		"patchOutputs reaches every output so far, and ignores unknown keys": {
			[]string{"outputs: x: n: 2, patchOutputs: {x: p: true, y: p: true}", "outputs: y: n: 3"},
			`{"a":1} -1/x={"n":1,"p":true} 0/x={"n":2,"p":true} 1/y={"n":3}`,
		},
		"patchOutputs follows directives": {[]string{"// +patchStrategy=retainKeys\npatchOutputs: x: n: 2"}, `{"a":1} -1/x={"n":2}`},
		"patchOutputs knows no JSON strategy": {
			[]string{"patchOutputs: {\n// +patchStrategy=jsonMergePatch\nx: {n: 2}\n}"}, "0: cannot patch outputs.x: n: is 1 and cannot also be 2",
		},
		"the later trait is blamed":  {[]string{"patch: a: 2", "patch: a: 3"}, "1: cannot patch output: a: is 2 and cannot also be 3"},
		"a gap is not left to later": {[]string{"patch: b: parameter.b, parameter: b: int", "patch: b: 1"}, "0: b: required"},
	} {
		t.Run(name, func(t *testing.T) {
			var traits []Template
			for _, source := range tc.traits {
				traits = append(traits, template(source, ""))
			}
			if diff := cmp.Diff(tc.want, evaluate(t, template(component, ""), traits...)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestConcurrentRequestsKeepTheirOwnData(t *testing.T) {
	e := NewInProcess()
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			for i := range 50 {
				parameter := fmt.Sprintf(`{"n":%d}`, worker*100+i)
				answer, err := e.Component(t.Context(), ComponentRequest{
					Component: template("output: n: *0 | int", ""),
					Traits:    []Template{template("let p = parameter\npatch: p", parameter)},
				})
				if err != nil || string(answer.Workload) != parameter {
					t.Errorf("got %s, %v; want %s", answer.Workload, err, parameter)
				}
			}
		})
	}
	wg.Wait()
}

func TestAPanicBecomesAFailure(t *testing.T) {
	p := &inProcess{idle: []*compiler{{}}} // a compiler without its cache panics
	req := ComponentRequest{Component: template("output: {}", "")}
	if answer, err := p.Component(t.Context(), req); err != nil || answer.Failure == nil || !strings.Contains(answer.Failure.Message, "CUE crashed") {
		t.Errorf("got %+v, %v; want a failure", answer, err)
	}
	if answer, err := p.Component(t.Context(), req); err != nil || answer.Failure != nil {
		t.Errorf("the next request got %+v, %v", answer.Failure, err)
	}
}

func TestACancelledRequestIsNotEvaluated(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := NewInProcess().Component(ctx, ComponentRequest{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
