package cueeval

import (
	"strings"
	"testing"
)

func TestImports(t *testing.T) {
	one := func(path, source string) Package {
		return Package{Path: path, Files: map[string]string{"a.cue": source}}
	}
	packages := []Package{
		{Path: "example.com/two", Files: map[string]string{"a.cue": "package two\nv: w", "b.cue": "package two\nw: 2"}},
		one("ext/bare", "v: [1] + [2]"),
		one("ext/outer", "package outer\nimport \"example.com/two\"\nv: two.v + 1"),
		one("ext/hidden", "package hidden\n#V: {_c: #Echo & {$params: 1}, v: _c.$returns}"+echo),
		one("ext/syntax", "v: {\n"),
		one("ext/unbound", "v: nope"),
		one("ext/loop", "import \"ext/loop\"\nv: loop.w"),
		one("strings", "{"), one("vela/kube", "{"), {Path: "ext/empty"},
	}
	for _, tc := range []struct{ path, value, want string }{
		{"example.com/two", "p.v", `{"v":2}`},
		{"example.com/two:two", "p.v", `{"v":2}`},
		{"ext/bare", "p.v", `{"v":[1,2]}`},
		{"ext/outer", "p.v", `{"v":3}`},
		{"ext/hidden", "c.v, c: p.#V", `{"v":1}`},
		{"strings", `p.ToUpper("a")`, `{"v":"A"}`},
		{"vela/kube", "p.#Get.#do", `{"v":"get"}`},
		{"vela/helm", "p.#Render.#do", `{"v":"render"}`},
		{"ext/syntax", "p.v", `cannot import "ext/syntax": syntax error at line 1 of a.cue: expected '}', found 'EOF'`},
		{"ext/unbound", "p.v", `cannot import "ext/unbound": v: reference "nope" not found`},
		{"ext/loop", "p.v", `cannot import "ext/loop": cannot import "ext/loop": it imports itself`},
		{"ext/empty", "p.v", `cannot import "ext/empty": it has no files`},
		{"ext/absent", "p.v", `cannot import "ext/absent": no Package with that path is loaded`},
		{"vela/op", "p.#Apply", `cannot import "vela/op": components, traits and policies have no such package`},
	} {
		t.Run(tc.path, func(t *testing.T) {
			source := "import p \"" + tc.path + "\"\noutput: v: " + tc.value
			_, answer := converse(t, ComponentRequest{Component: Template{Source: source, Dialect: Dialect{Packages: packages}}}, false)
			if got := outcome(answer); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
			if f := answer.Failure; f != nil && !f.BadImport {
				t.Error("the failure is not marked as a bad import")
			}
		})
	}
}

func TestOneSourceIsCompiledForEachDialect(t *testing.T) {
	e := NewInProcess()
	with := func(source string) []Package {
		return []Package{{Path: "ext/p", Files: map[string]string{"p.cue": source}}}
	}
	for _, tc := range []struct {
		dialect Dialect
		want    string
	}{
		{Dialect{Packages: with("v: 1")}, `{"v":[0,1]}`},
		{Dialect{Packages: with("v: 2")}, `{"v":[0,2]}`},
		{Dialect{Packages: with("v: 2"), StrictSyntax: true}, "list.Concat"},
	} {
		answer, err := e.Component(t.Context(), ComponentRequest{Component: Template{Source: "import \"ext/p\"\noutput: v: [0] + [p.v]", Dialect: tc.dialect}})
		if err != nil || !strings.Contains(outcome(answer), tc.want) {
			t.Errorf("%+v: got %s, %v; want %s", tc.dialect, outcome(answer), err, tc.want)
		}
		status, err := e.Status(t.Context(), StatusRequest{HealthPolicy: "import \"ext/p\"\nisHealth: len([0] + [p.v]) == 2", Dialect: tc.dialect})
		if err != nil || status.Healthy == tc.dialect.StrictSyntax {
			t.Errorf("%+v: got %+v, %v", tc.dialect, status, err)
		}
	}
}
