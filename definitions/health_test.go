package definitions_test

import (
	"encoding/json"
	"testing"

	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/health"
)

// healthCase is a live object and its health under some component definitions, or under a trait.
type healthCase struct {
	Case       string          `json:"case"`
	Components []string        `json:"components"`
	Trait      string          `json:"trait"`
	Key        string          `json:"key"`
	Object     json.RawMessage `json:"object"`
	Healthy    bool            `json:"healthy"`
	Message    string          `json:"message"`
	// Differs is set where KubeVela's definitions give another "health" or "message", on purpose.
	Differs string `json:"differs"`
}

func healthInput(defs *v1beta1.Definitions, typ, workload string) health.Input {
	return health.Input{
		Definitions: defs,
		Component:   v1beta1.Component{Name: "web", Type: typ},
		Objects:     []health.Object{{JSON: json.RawMessage(workload)}},
	}
}

func (c healthCase) inputs(defs *v1beta1.Definitions) (inputs []health.Input) {
	for _, typ := range c.Components {
		inputs = append(inputs, healthInput(defs, typ, string(c.Object)))
	}
	if c.Trait != "" {
		in := healthInput(defs, "k8s-objects", "{}")
		in.Component.Traits = []v1beta1.Trait{{Type: c.Trait}}
		if c.Key != "" {
			in.Objects = append(in.Objects, health.Object{Trait: c.Trait, Key: c.Key, JSON: c.Object})
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// checkHealth compares the health that defs give with the cases. They must agree, except as differs says.
func checkHealth(t *testing.T, defs *v1beta1.Definitions, differs func(healthCase) string) {
	var cases []healthCase
	must(t, yaml.Unmarshal(read(t, "testdata/health.yaml"), &cases))
	checker := health.New(cueeval.NewInProcess())
	for _, c := range cases {
		for _, in := range c.inputs(defs) {
			got, err := checker.Component(t.Context(), in)
			must(t, err)
			difference := ""
			if got.Healthy != c.Healthy {
				difference = "health"
			} else if got.Message != c.Message {
				difference = "message"
			}
			if difference != differs(c) {
				t.Errorf("%s, %s: got %t, %q; the case has %t, %q, to differ in %q",
					in.Component.Type, c.Case, got.Healthy, got.Message, c.Healthy, c.Message, differs(c))
			}
		}
	}
}

func TestHealth(t *testing.T) {
	checkHealth(t, typed(t, builtIn(t)), func(healthCase) string { return "" })
}
