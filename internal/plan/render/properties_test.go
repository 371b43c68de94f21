package render_test

import (
	"testing"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
)

func findings(in render.Input) render.Findings {
	return render.New(cueeval.NewInProcess(), render.Options{}).Properties(in)
}

func TestAnUnknownPropertyGetsASuggestion(t *testing.T) {
	in := input(workload+"parameter: image?: string", "parameter: replicas: *1 | int")
	in.Component.Properties, in.Component.Traits[0].Properties = raw(`{"colour": 1}`), raw(`{"replcas": 4}`)
	expect(t, "findings", render.Findings{Unknown: []*render.InvalidError{
		{Component: "web", TraitIndex: cueeval.NoTrait, Field: "colour", Problem: "colour: unknown property"},
	}, Misspelt: []*render.InvalidError{
		{Component: "web", Trait: "t", Field: "replcas", Problem: `replcas: unknown property; did you mean "replicas"?`},
	}}, findings(in))
}

func TestWhatAnInputSuppliesIsNotMissing(t *testing.T) {
	for key, want := range map[string][]string{
		"":                          {"db.host: required", "port: required"},
		"db.host":                   {"port: required"},
		"db":                        {"port: required"},
		"properties.db.host":        {"port: required"},
		"db.hostname":               {"db.host: required", "port: required"},
		"port":                      {"db.host: required", "port: required"},
		"traits[0].properties.port": {"db.host: required"},
	} {
		in := input(workload+"parameter: db: host: string", "parameter: port: int")
		in.Component.Inputs = []v1alpha1.Input{{From: "x", ParameterKey: key}}
		var got []string
		for _, missing := range findings(in).Missing {
			got = append(got, missing.Problem)
		}
		expect(t, "with an input for "+key, want, got)
	}
}
