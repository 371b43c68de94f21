package validate_test

import (
	"slices"
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/validate"
)

func TestConflicts(t *testing.T) {
	for _, tc := range []struct {
		// rule is that of the trait a. The trait b has the label tier=edge, and makes ingresses.networking.k8s.io.
		rule, traits string
		want         []int
	}{
		{"*", "a", nil},
		{"*", "a b", []int{1}},
		{"*", "a a", []int{1}},
		{"*", "a missing", nil},
		{"b", "b b a@v2", []int{2}},
		{"b", "a a", nil},
		{"", "b a a", nil},
		{"ingresses.networking.k8s.io", "a b", []int{1}},
		{"*.networking.k8s.io", "a b", []int{1}},
		{"*.k8s.io", "a b", nil},
		{"labelSelector:tier in (edge)", "a b", []int{1}},
		{"labelSelector:tier=core", "a b", nil},
		{"labelSelector:((", "a b", nil},
	} {
		a, b := &v1beta1.TraitDefinition{}, &v1beta1.TraitDefinition{}
		a.Name, a.Spec.ConflictsWith = "a", []string{tc.rule}
		b.Name, b.Labels, b.Spec.DefinitionRef.Name = "b", map[string]string{"tier": "edge"}, "ingresses.networking.k8s.io"
		components := []v1beta1.Component{{Traits: []v1beta1.Trait{{Type: "b"}}}, {}}
		for typ := range strings.FieldsSeq(tc.traits) {
			components[1].Traits = append(components[1].Traits, v1beta1.Trait{Type: typ})
		}
		var got []int
		for _, conflict := range validate.Conflicts(&v1beta1.Definitions{TraitDefinitions: map[string]*v1beta1.TraitDefinition{"a": a, "b": b}}, components) {
			got = append(got, conflict.Trait)
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("under %q, the traits %s conflict at %v, want %v", tc.rule, tc.traits, got, tc.want)
		}
	}
}
