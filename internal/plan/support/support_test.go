package support_test

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/support"
)

func TestInSnapshot(t *testing.T) {
	optIn, everywhere := support.Gates{Expressions: true}, support.Gates{Expressions: true, Everywhere: true}
	const (
		annotated = `metadata: {annotations: {app.oam.dev/cel-expressions: "true"}}, `
		shell     = `spec: {components: [{name: a, type: b, properties: {"$(key)": x, cmd: [sh, "echo $(HOME)"]}}]}`
	)
	component := func(spec string) string {
		return `componentDefinitions: {web: {metadata: {name: web}, spec: ` + spec + `}}`
	}
	for name, tc := range map[string]struct {
		gates    support.Gates
		snapshot string
		// want has the start of each finding.
		want []string
	}{
		"sources":                 {snapshot: `application: {spec: {sources: [{name: a}]}}`, want: []string{"spec.sources: sources are not"}},
		"an empty list is none":   {snapshot: `application: {spec: {sources: []}}`},
		"forEach":                 {snapshot: `application: {spec: {workflow: {steps: [{type: a}, {type: b, forEach: {from: c}}]}}}`, want: []string{"spec.workflow.steps[1].forEach: "}},
		"forEach in a Workflow":   {snapshot: `workflow: {metadata: {name: w}, steps: [{type: b, forEach: {from: c}}]}`, want: []string{`Workflow "w": steps[0].forEach: `}},
		"the type of a crate":     {snapshot: `application: {spec: {components: [{traits: [{type: net/v1/mesh}]}]}}`, want: []string{"spec.components[0].traits[0].type: "}},
		"a field of a newer CRD":  {snapshot: `application: {spec: {components: [{name: a, paused: true}]}}`, want: []string{"spec.components[0].paused: "}},
		"one in a Policy":         {snapshot: `policies: {a/p: {metadata: {name: p}, type: topology, weight: 1}}`, want: []string{`Policy "p": weight: `}},
		"text without the gate":   {snapshot: `application: {` + annotated + shell + `}`},
		"text without opting in":  {gates: optIn, snapshot: `application: {` + shell + `}`},
		"an expression by opt-in": {gates: optIn, snapshot: `application: {` + annotated + shell + `}`, want: []string{"spec.components[0].properties.cmd[1]: expressions"}},
		"one without opt-in":      {gates: everywhere, snapshot: `application: {` + shell + `}`, want: []string{"spec.components[0].properties.cmd[1]: expressions"}},
		"a key is none":           {gates: everywhere, snapshot: `application: {spec: {policies: [{type: a, properties: {"$(key)": x}}]}}`},
		"an escape is one":        {gates: everywhere, snapshot: `application: {spec: {policies: [{type: a, properties: {a: "$$(x)"}}]}}`, want: []string{"spec.policies[0].properties.a: "}},
		"a condition always is": {
			snapshot: `application: {spec: {workflow: {steps: [{type: a, if: 'inputs.a == "$(b)"', subSteps: [{type: b, if: " $(true)"}]}]}}}`,
			want:     []string{"spec.workflow.steps[0].subSteps[0].if: expressions"},
		},
		"extends":                  {snapshot: component(`{extends: base}`), want: []string{`ComponentDefinition "web": spec.extends: `}},
		"a module's definition":    {snapshot: component(`{module: m, apiVersion: v1}`), want: []string{`ComponentDefinition "web": spec.module: `}},
		"an installer":             {snapshot: component(`{schematic: {cue: {template: 'import ("vela/addon")'}}}`), want: []string{`ComponentDefinition "web": spec.schematic.cue.template: the component type addon`}},
		"not a mention of one":     {snapshot: component(`{schematic: {cue: {template: 'note: "vela/addon"'}}}`)},
		"not a user's own module":  {snapshot: `application: {spec: {components: [{name: a, type: module}]}}`},
		"not restrictions, either": {snapshot: component(`{abstract: true, restrictions: {requireGrant: true}}`)},
	} {
		t.Run(name, func(t *testing.T) {
			var snapshot v1beta1.Snapshot
			if err := yaml.Unmarshal([]byte("{"+tc.snapshot+"}"), &snapshot); err != nil {
				t.Fatal(err)
			}
			got := tc.gates.InSnapshot(&v1beta1.Application{}, &snapshot)
			if !slices.EqualFunc(got, tc.want, func(f support.Finding, start string) bool { return strings.HasPrefix(f.String(), start) }) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
