package schema_test

import (
	"encoding/json"
	"strings"
	"testing"

	"mizzen.dev/mizzen/internal/cue/schema"
)

// findings writes an unknown property as path?suggestion, and a missing one as path!.
func findings(t testing.TB, template, properties string) string {
	var given map[string]any
	if err := json.Unmarshal([]byte(properties), &given); err != nil {
		t.Skip(err)
	}
	found := schema.ParseDeclared(template).Check(given)
	var words []string
	for _, u := range found.Unknown {
		words = append(words, u.Path+"?"+u.Suggestion)
	}
	for _, path := range found.Missing {
		words = append(words, path+"!")
	}
	return strings.Join(words, " ")
}

var checks = map[string]struct{ template, properties, want string }{
	"a typo":                    {`parameter: replicas: *1 | int`, `{"replcas": 4}`, "replcas?replicas"},
	"the wrong case":            {`parameter: imagePullPolicy?: string`, `{"imagepullpolicy": ""}`, "imagepullpolicy?imagePullPolicy"},
	"nothing near":              {`parameter: replicas: *1 | int`, `{"colour": 4}`, "colour?"},
	"no given name is offered":  {`parameter: port: int`, `{"port": 1, "ports": 2}`, "ports?"},
	"in a list":                 {`parameter: ports?: [...{port: int}]`, `{"ports": [{"port": 1}, {"prot": 2}]}`, "ports[1].prot?port ports[1].port!"},
	"in a map's value":          {`parameter: disks: [string]: {size?: int}`, `{"disks": {"a": {"sise": 1}}}`, "disks.a.sise?size"},
	"in a definition":           {"#P: path?: string\n#P: port?: int\nparameter: probe?: #P", `{"probe": {"port": 1, "pth": ""}}`, "probe.pth?path"},
	"in a part of a definition": {"#A: b: {name?: string}\nparameter: x: #A.b", `{"x": {"nme": 1}}`, "x.nme?name"},
	"in no alternative":         {`parameter: {a: int} | close({bee: int})`, `{"bee": 1, "bea": 2}`, "bea?"},
	"beside a default":          {`parameter: x: *{} | {name: string}`, `{"x": {"nme": 1}}`, "x.nme?name"},
	"beside an embedding":       {"#B: b?: int\nparameter: {#B, a?: int}", `{"a": 1, "b": 1, "c": 1}`, "c?"},
	"in a recursive type":       {"#N: {name?: string, next?: #N}\nparameter: #N", `{"next": {"next": {"nme": 1}}}`, "next.next.nme?name"},

	"open structs":           {`parameter: {a: {x?: int, ...}, b: {}, c: _, d: [...{}], e: [...]}`, `{"a": {"y": 1}, "b": {"y": 1}, "c": {"y": 1}, "d": [{"y": 1}], "e": [{"y": 1}]}`, ""},
	"a map":                  {`parameter: {a?: int, [=~"^x"]: string}`, `{"xy": ""}`, ""},
	"an open alternative":    {`parameter: {a: {b: c: int} | {...}, d: {e: int} | {}}`, `{"a": {"b": {"z": 1}}, "d": {"z": 1}}`, ""},
	"a list of anything too": {`parameter: a: [...{b: int}] | [...]`, `{"a": [{"z": 1}]}`, ""},
	"a condition":            {`parameter: {t: *"a" | "b", if t == "b" {size: int}}`, `{"size": 1}`, ""},
	"a condition at the top": {"parameter: a?: int\nif context.x {parameter: b: int}", `{"b": 1}`, ""},
	"computed names":         {`parameter: {a?: int, for n in ["b"] {(n): int}}`, `{"b": 1}`, ""},
	"an imported type":       {"import \"x.dev/p\"\nparameter: p.#P & {a: int}", `{"b": 1}`, ""},
	"no parameter":           {`output: {}`, `{"a": 1}`, ""},
	"a syntax error":         {`parameter: {a: int`, `{"b": 1}`, ""},
	"read but undeclared": {
		"parameter: l: [...{a?: int}]\nlet p = parameter\nx: [parameter.b, parameter[\"c\"], p.d, for e in parameter.l {e.f}]",
		`{"b": 1, "c": 1, "d": 1, "l": [{"f": 1, "b": 1}]}`, "l[0].b?",
	},

	"required":            {`parameter: {a: string, b: "x" | "y", c: int & >0, d!: bool, e: f: string}`, `{}`, "a! b! c! d! e.f!"},
	"filled in":           {`parameter: {a: *1 | int, b: [...string], c: "x", d?: e: int, f: [string]: int, g: a + 1, #h: int, _i: int}`, `{}`, ""},
	"filled in elsewhere": {"parameter: {a: int, b: string, c: string}\nparameter: {a: *1 | _, if a > 0 {b: \"x\"}, c: context.name}", `{}`, ""},
	"not always required": {`parameter: {t: *"a" | "b", if t == "b" {size: int}, u: {v: int} | {w: int}}`, `{"u": {"w": 1}}`, ""},
	"an endless struct":   {"#N: {a: int, next: #N}\nparameter: #N", `{"a": 1}`, "next.a!"},
}

func TestCheck(t *testing.T) {
	for name, tc := range checks {
		t.Run(name, func(t *testing.T) {
			if !json.Valid([]byte(tc.properties)) {
				t.Fatal("the properties are not JSON")
			}
			if got := findings(t, tc.template, tc.properties); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func FuzzCheck(f *testing.F) {
	for _, tc := range checks {
		f.Add(tc.template, tc.properties)
	}
	f.Fuzz(func(t *testing.T, template, properties string) {
		findings(t, template, properties)
		if found := schema.ParseDeclared(template).Check(nil); len(found.Unknown) > 0 {
			t.Errorf("no properties, but %v are unknown", found.Unknown)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	declared := schema.ParseDeclared(checks["in a list"].template)
	given := map[string]any{"ports": []any{map[string]any{"port": 1}, map[string]any{"port": 2}}}
	for b.Loop() {
		declared.Check(given)
	}
}
