package cueeval_test

import (
	"slices"
	"testing"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

func TestMissingFunctionsAreFoundWithoutProperties(t *testing.T) {
	const source = `
import (
	"vela/op"
	k "vela/kube"
)
if parameter.rare {a: op.#Teleport & {}}
b: op.#Apply
c: k.#Read
d: k.#Appl
e: {op: {#Own: 1}, f: op.#Own}
`
	if got, want := cueeval.MissingFunctions(source, true), []string{"k.#Appl", "op.#Teleport"}; !slices.Equal(got, want) {
		t.Errorf("a step lacks %v, want %v", got, want)
	}
	if got, want := cueeval.MissingFunctions(source, false), []string{"k.#Appl", "k.#Read"}; !slices.Equal(got, want) {
		t.Errorf("a component lacks %v, want %v", got, want)
	}
}
