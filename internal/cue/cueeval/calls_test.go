package cueeval

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// echo declares a function by hand. converse answers it with its own $params.
const echo = "\n#Echo: {#do: \"echo\", #provider: \"test\", $params: _, $returns?: _}\n"

// converse answers calls until there are none. It returns the paths of the calls, with a bar between evaluations.
func converse(t *testing.T, req ComponentRequest, secret bool) (calls string, answer ComponentAnswer) {
	t.Helper()
	e := NewInProcess()
	var rounds []string
	for range 20 {
		answer, err := e.Component(t.Context(), overTheWire(t, req))
		if err != nil {
			t.Fatal(err)
		}
		answer = overTheWire(t, answer)
		if answer.Call == nil {
			return strings.Join(rounds, " | "), answer
		}
		var paths []string
		for _, call := range append([]Call{*answer.Call}, answer.Following...) {
			paths = append(paths, call.Site.String())
			req.Results = append(req.Results, Result{Site: call.Site, Value: call.Params, Secret: secret})
		}
		rounds = append(rounds, strings.Join(paths, " "))
	}
	t.Fatalf("the calls do not end: %q", rounds)
	return "", answer
}

func outcome(answer ComponentAnswer) string {
	if answer.Failure != nil {
		return answer.Failure.Message
	}
	return string(answer.Workload)
}

func TestCallsRunInOrder(t *testing.T) {
	for name, tc := range map[string]struct{ source, calls, want string }{
		"independent calls share one evaluation": {
			`output: n: a.$returns + b.$returns, a: #Echo & {$params: 1}, b: #Echo & {$params: 2}`, "a b", `{"n":3}`,
		},
		"results leave fields in their order": {
			`r: {for k in ["z", "a", "m"] {(k): #Echo & {$params: k}}}, output: l: [for c in r {c.$returns}]`, "r.z r.a r.m", `{"l":["z","a","m"]}`,
		},
		"a result feeds the next call": {
			`a: #Echo & {$params: 1}, b: #Echo & {$params: a.$returns + 1}, output: n: b.$returns`, "a | b", `{"n":2}`,
		},
		"a default does not stand in for an earlier result": {
			`a: #Echo & {$params: 1}, b: #Echo & {$params: *a.$returns | 0}, output: n: b.$returns`, "a | b", `{"n":1}`,
		},
		"a result read through the output is waited for too": {
			`a: #Echo & {$params: 1}, b: #Echo & {$params: *output.n | 0}, output: {n: a.$returns, m: b.$returns}`, "a | b", `{"n":1,"m":1}`,
		},
		"an uncovered call takes its turn": {
			`a: #Echo & {$params: true}, g: {if a.$returns {b: #Echo & {$params: 1}}}, c: #Echo & {$params: 2}, output: {}`, "a | g.b | c", `{}`,
		},
		"a call beside an undecided condition is found": {
			`g: {a: #Echo & {$params: true}, if a.$returns {n: 1}}, output: n: g.n`, "g.a", `{"n":1}`,
		},
		"a call beside an undecided top-level condition is found": {
			`a: #Echo & {$params: true}, if a.$returns {output: n: 1}`, "a", `{"n":1}`,
		},
		"children go before their parent": {
			`p: {#do: "echo", #provider: "test", $params: 1, c: #Echo & {$params: 2}}, output: {}`, "p.c p", `{}`,
		},
		"lists, hidden and oddly named fields are searched": {
			`l: [0, #Echo & {$params: 1}], _h: #Echo & {$params: 2}, "_h": #Echo & {$params: 3}, output: l: [0, 0]
			output: v: [_h.$returns]`, `l[1] _h "_h"`, `{"l":[0,0],"v":[2]}`,
		},
		"a list keeps its results":                    {`c: [for i in [1, 2] {#Echo & {$params: i}}], output: l: [for x in c {x.$returns}]`, "c[0] c[1]", `{"l":[1,2]}`},
		"definitions and optional fields are ignored": {`#D: a: #Echo & {$params: 1}, o?: #Echo & {$params: 1}, output: {}`, "", `{}`},
		"steps go first, by number": {
			"a: #Echo & {$params: 1}\nb: #Echo & {$params: 1} @step(10)\nc: #Echo & {$params: 1} @step(2)\noutput: {}", "c b a", `{}`,
		},
		"errs waits for results":       {`a: #Echo & {$params: 1}, output: {}, if a.$returns == _|_ {errs: ["none"]}`, "a", `{}`},
		"results keep digits and text": {`a: #Echo & {$params: {n: 9007199254740993, "#s": "\\(x)"}}, output: a.$returns`, "a", `{"#s":"\\(x)","n":9007199254740993}`},
		"an input from a later call fails": {
			`a: #Echo & {$params: v: b.$returns}, b: #Echo & {$params: 1}, output: {}`, "",
			"a.$params: v: has no value: cannot reference optional field: $returns, at line 1 of the definition's CUE",
		},
		"a missing property is blamed":    {`a: #Echo & {$params: parameter.p}, parameter: p: string, output: {}`, "", "p: required"},
		"a wrong property prevents calls": {`a: #Echo & {$params: 1}, parameter: n: string, output: {}`, "", "n: expected string, got 1"},
	} {
		t.Run(name, func(t *testing.T) {
			calls, answer := converse(t, ComponentRequest{Component: template(tc.source+echo, `{"n":1}`)}, false)
			if diff := cmp.Diff([]string{tc.calls, tc.want}, []string{calls, outcome(answer)}); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestEachTemplateHasItsOwnResults(t *testing.T) {
	trait := func(field string, n int) Template {
		return template(fmt.Sprintf("a: #Echo & {$params: %d}, patch: %s: a.$returns", n, field)+echo, "")
	}
	processing := template(`processing: {http: url: "u", output: url?: string}, patch: p: processing.output.url`, "")
	calls, answer := converse(t, ComponentRequest{Component: template("output: {}", ""), Traits: []Template{trait("x", 1), processing, trait("y", 2)}}, false)
	if got := calls + " " + outcome(answer); got != `a | processing | a {"x":1,"p":"u","y":2}` {
		t.Errorf("got %s", got)
	}
}

func TestNoFailureQuotesASecret(t *testing.T) {
	const read = "import \"strings\"\ns: #Echo & {$params: parameter.p}, _v: strings.ToUpper(s.$returns)\n"
	for name, tc := range map[string]struct{ source, trait, want string }{
		"a conflict":        {`output: v: _v & "x"`, "", "the template has a conflict, at line"},
		"a computed name":   {`output: (_v): string`, "", "a value is missing"},
		"a computed lookup": {`_m: {}, output: v: _m[_v]`, "", "a value is missing"},
		"a scalar output":   {`output: _v`, "", "the template gives no valid result"},
		"computed errs":     {`output: {}, errs: ["bad \(_v)"]`, "", "the template's errs holds a message"},
		"a later trait":     {`output: v: _v`, `patch: v: "x"`, "the template gives no valid result"},
	} {
		t.Run(name, func(t *testing.T) {
			req := ComponentRequest{Component: template(read+tc.source+echo, `{"p":"hunter2"}`), Traits: []Template{template(tc.trait, "")}}
			if _, open := converse(t, req, false); !strings.Contains(outcome(open), "HUNTER2") {
				t.Fatalf("the case shows nothing, since its usual message is %q", outcome(open))
			}
			_, answer := converse(t, req, true)
			if whole, _ := json.Marshal(answer); strings.Contains(string(whole), "HUNTER2") || !strings.HasPrefix(outcome(answer), tc.want) {
				t.Errorf("got %s", whole)
			}
		})
	}
}

func TestWhatTheTemplateSpellsOutIsSaidAfterASecret(t *testing.T) {
	for source, want := range map[string]string{
		`output: {}, errs: ["too short"]`:                    "too short",
		`output: v: s.$returns.token`:                        "field token does not exist, at line 1 of the definition's CUE",
		`output: v: parameter.user, parameter: user: string`: "user: required",
	} {
		_, answer := converse(t, ComponentRequest{Component: template(source+", s: #Echo & {$params: {}}"+echo, "")}, true)
		if got := outcome(answer); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestFailuresNameTheField(t *testing.T) {
	for name, tc := range map[string]struct {
		source, parameter, field string
		incomplete               bool
	}{
		"a wrong property":      {"output: parameter, parameter: p: [...{n: int}]", `{"p":[{"n":"x"}]}`, "p[0].n", false},
		"an unknown property":   {"output: {}, parameter: close({})", `{"b":1}`, "b", false},
		"beside errs":           {`output: {}, errs: ["x"], parameter: n: int`, `{"n":"x"}`, "n", false},
		"a missing property":    {"output: parameter, parameter: a: b: int", "", "a.b", true},
		"a gap in the template": {"output: a: string", "", "", true},
		"a template's conflict": {"output: a: 1 & 2", "", "", false},
		"no output":             {"a: 1", "", "", false},
	} {
		_, answer := converse(t, ComponentRequest{Component: template(tc.source, tc.parameter)}, false)
		if f := answer.Failure; f == nil || f.Field != tc.field || f.Incomplete != tc.incomplete {
			t.Errorf("%s: got %+v", name, f)
		}
	}
}
