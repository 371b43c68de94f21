package health_test

import (
	"fmt"
	"strings"
	"testing"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/health"
)

func TestConditionsFollowALargeObject(t *testing.T) {
	checker := health.New(cueeval.NewInProcess())
	printed := snippets{CustomStatus: `let c = context.conditions[0], message: "\(c.kind) \(c.name) \(c.type)=\(c.status)"`}
	for _, state := range []struct{ uid, resourceVersion, status string }{
		{"a", "1", "False"}, {"a", "2", "True"}, {"b", "2", "Unknown"}, {"b", "", "True"}, {"b", "", "False"}, {"a", "2", "True"},
	} {
		widget := fmt.Appendf(nil, `{"kind":"Widget","metadata":{"name":"w","uid":%q,"resourceVersion":%q},"spec":%q,"status":{"conditions":[{"type":"Up","status":%q}]}}`,
			state.uid, state.resourceVersion, strings.Repeat("x", 1<<16), state.status)
		got, err := checker.Component(t.Context(), withObjects(printed, widget))
		if want := "Widget w Up=" + state.status; err != nil || got.Message != want {
			t.Errorf("%+v: got %q, %v; want %q", state, got.Message, err, want)
		}
	}
}

func TestOutputsAreLeftOutOnlyIfConditionsAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		`message: "\(len(context.conditions)) \(context.outputs != _|_)"`:    "0 false",
		`let c = context, message: "\(len(c.conditions)) \(len(c.outputs))"`: "0 1",
	} {
		if got := check(t, input(snippets{CustomStatus: source}, snippets{})).Message; got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
