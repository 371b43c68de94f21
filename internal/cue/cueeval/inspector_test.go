package cueeval

import (
	"encoding/json"
	"runtime/debug"
	"strings"
	"testing"
)

func TestInspectorSelectsWhatCanBeRead(t *testing.T) {
	const all = `{"a":{"x":1,"y":2},"b":"x","l":[{"x":1}]}`
	for source, want := range map[string]string{
		`v: 1 // context`:                    ``,
		`v: context.a.x`:                     `{"a":{"x":1}}`,
		`v: context["a"]."y"`:                `{"a":{"y":2}}`,
		`v: "\(context.b)"`:                  `{"b":"x"}`,
		`(context.b): 1`:                     `{"b":"x"}`,
		`v: context.a[context.b]`:            `{"a":{"x":1,"y":2},"b":"x"}`,
		`v: context.l[0].x`:                  `{"l":[{"x":1}]}`,
		`v: context.a.missing.deep`:          `{"a":{}}`,
		`v: context.a != _|_`:                `{"a":{}}`,
		`v: context.a != _|_, w: context.a`:  `{"a":{"x":1,"y":2}}`,
		`let a = context.a, v: a.x`:          `{"a":{"x":1,"y":2}}`,
		`for k, v in context {(k): v}`:       all,
		`v: [context.b][0].x.y`:              `{"b":"x"}`,
		`C=context: _, v: C.b`:               all,
		`context: {b: string, c: b}, v: "x"`: all,
	} {
		if got := NewInspector().Usage(source).Context.Select(json.RawMessage(all)); string(got) != want {
			t.Errorf("%s reads %s, want %s", source, got, want)
		}
	}
}

func TestInspectorTellsWhoMayCall(t *testing.T) {
	for source, want := range map[string]bool{
		"import \"encoding/json\"\nv: json.Marshal(1) // no #do, no processing": false,
		"import \"vela/kube\"\nv: kube.#Get":                                    true,
		"import \"ext/ipam\"\nv: ipam.#Address":                                 true,
		`v: {#do: "get", #provider: "kube"}`:                                    true,
		`processing: http: url: "u"`:                                            true,
	} {
		if got := NewInspector().Usage(source).Calls; got != want {
			t.Errorf("%s: got %t", source, got)
		}
	}
}

// The Inspector runs in the controller's own process, which a stack overflow would end.
func TestNoSourceOverflowsTheInspectorsStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(128 << 20))
	for _, link := range []string{"a:", "1+", "a."} {
		for _, bytes := range []int{maxInspectedBytes - 100, 1 << 20} {
			source := "n: context.name, v: " + strings.Repeat(link, bytes/len(link)) + "v"
			if NewInspector().Usage(source).Context.Field("name") == nil {
				t.Errorf("%d bytes of %q hide what the source reads", bytes, link)
			}
		}
	}
}

// Leaving out what the Inspector calls unread never changes what a template renders.
func FuzzInspector(f *testing.F) {
	for _, seed := range []string{
		`context.a.x`, `context["a"]."y"`, `context.a != _|_`, `context.a.z == _|_`, `len(context.a)`, `[for k, _ in context {k}]`,
		`(context).b`, `(context.a & {}).y`, `context.l[0].x`, `"\(context.b)"`, `{let c = context, w: c.b}`, `*context.z | context.b`,
	} {
		f.Add(seed)
	}
	var context map[string]json.RawMessage
	if err := json.Unmarshal([]byte(`{"a":{"x":1,"y":2},"b":"x","l":[{"x":1}]}`), &context); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if len(value) > 100 || strings.Contains(value, "*") && strings.ContainsAny(value, "0123456789") {
			t.Skip("nothing here could stop a long evaluation")
		}
		source := "output: v: " + value
		render := func(context map[string]json.RawMessage) string {
			answer, err := NewDirect().Component(t.Context(), ComponentRequest{Component: Template{Source: source, Data: Data{Context: context}}})
			if err != nil {
				t.Fatal(err)
			}
			return string(answer.Workload)
		}
		if want, got := render(context), render(NewInspector().Usage(source).Context.SelectFields(context)); got != want {
			t.Errorf("%s gives %s, but %s with the whole context", source, got, want)
		}
	})
}
