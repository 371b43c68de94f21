package deffile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/cue/deffile"
)

const full = `import (
	"list"
	str "strings"
)

"my-trait": {
	type:        "trait"
	description: str.ToUpper("a trait")
	alias:       "mine"
	labels: {"ui-hidden": "true", "catalog.oam.dev/a": "b"}
	annotations: "example.com/owner": "ops"
	attributes: {
		podDisruptive: true
		status: {
			customStatus: #"message: "\(context.name)""#
			healthPolicy: {isHealth: list.Contains([1], context.outputs.a.n)}
		}
	}
}

template: {
	// +patchKey=name
	patch: l: [{name: str.ToLower(context.name)}]
	parameter: text: """
		one
			two
		"""
}
`

func TestParse(t *testing.T) {
	const want = `apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/alias: mine
    definition.oam.dev/description: A TRAIT
    example.com/owner: ops
  labels:
    catalog.oam.dev/a: b
    custom.definition.oam.dev/ui-hidden: "true"
  name: my-trait
spec:
  podDisruptive: true
  schematic:
    cue:
      template: "import str \"strings\"\n\n// +patchKey=name\npatch: l: [{name: str.ToLower(context.name)}]\nparameter: text: \"\"\"\n\tone\n\t\ttwo\n\t\"\"\"\n"
  status:
    customStatus: 'message: "\(context.name)"'
    healthPolicy: |
      import "list"

      isHealth: list.Contains([1], context.outputs.a.n)
`
	var expected map[string]any
	if err := yaml.Unmarshal([]byte(want), &expected); err != nil {
		t.Fatal(err)
	}
	got, err := deffile.Parse("my.cue", []byte(full))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(expected, got.Object); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

const inPieces = `import "strings"

_team: strings.ToUpper("ops")
a: type: "trait"
template: patch: n: parameter.n
a: description: "By \(_team)"
template: {
	parameter: n: int
}
`

func TestFieldsMayBeWrittenInPieces(t *testing.T) {
	obj, lines := templateOf(t, "my.cue", []byte(inPieces))
	if got := obj.GetAnnotations()["definition.oam.dev/description"]; got != "By OPS" || obj.GetKind() != "TraitDefinition" {
		t.Errorf("got a %s with the description %q", obj.GetKind(), got)
	}
	if diff := cmp.Diff([]string{"patch: n: parameter.n", "", "parameter: n: int", ""}, lines); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got := deffile.SourceLine([]byte(inPieces), 3); got != 8 {
		t.Errorf("the parameter is at line %d, want 8", got)
	}
}

func TestStringsMayCloseInTheOldWay(t *testing.T) {
	const body = "x: \"\"\"\none\"\"\"\ny: \"\"\"\ntwo\"\"\""
	for _, src := range []string{
		"a: type: \"trait\"\ntemplate: {\n" + body + "\n}\n",
		"a: type: \"trait\"\ntemplate: {\n" + body + "}",
		"template: {\n" + body + "}\na: type: \"trait\"\n",
	} {
		if _, lines := templateOf(t, "my.cue", []byte(src)); strings.TrimSpace(strings.Join(lines, "\n")) != body {
			t.Errorf("%q gave the template %q", src, lines)
		}
	}
}

func TestParseNamesTheFault(t *testing.T) {
	const header, template = "a: type: \"trait\"\n", "template: patch: {}\n"
	for src, want := range map[string]string{
		"":                                 "my.cue: there is no header",
		header:                             "my.cue: there is no template field",
		header + "template: {":             "my.cue:2: expected '}'",
		header + "template: 1":             "my.cue:2: template: expected a struct",
		header + "b: {}\n" + template:      `my.cue:2: found "b" after "a"`,
		header + "if true {}\n" + template: "my.cue:2: only imports, the header and the template",
		"a: type: \"tarit\"\n" + template:  `my.cue:1: a: type is "tarit"; use one of component, policy, trait, workflow-step, workload`,
		"a: {\ntype: \"trait\"\nattributes: stage: nope\n}\n" + template: `my.cue:3: a: `,
		"a: type: string\n" + template:                                   "my.cue:1: a: type: cannot convert incomplete value",
		header + template + "a: labels: b: 1\n":                          "my.cue:3: a: labels.b: conflicting values",
	} {
		if _, err := deffile.Parse("my.cue", []byte(src)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", src, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(full))
	f.Add([]byte(inPieces))
	f.Add([]byte("a: type: \"trait\"\ntemplate: x: y != _|_"))
	f.Fuzz(func(t *testing.T, src []byte) {
		obj, err := deffile.Parse("my.cue", src)
		if err != nil {
			if placed, ok := errors.AsType[*deffile.Error](err); !ok || placed.File != "my.cue" {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		if obj.GetName() == "" || obj.GetKind() == "" {
			t.Errorf("got %v", obj)
		}
		if line := deffile.SourceLine(src, 1); line < 1 || line > 1+strings.Count(string(src), "\n") {
			t.Errorf("the template starts at line %d", line)
		}
	})
}
