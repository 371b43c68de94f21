package health_test

import (
	"encoding/json"
	"testing"

	"mizzen.dev/mizzen/internal/plan/health"
)

func TestWhatASnippetMayPrint(t *testing.T) {
	const (
		secret = `{"apiVersion":"v1","kind":"Secret","type":"Opaque","metadata":{"name":"login","annotations":{"a":"hunter2"}},"data":{"k":"aHVudGVyMg=="}}`
		widget = `{"apiVersion":"example.com/v1","kind":"Widget","spec":{"replicas":4711},"status":{"phase":"Up","pin":4711,"dsn":"hunter2",
			"conditions":[{"type":"Ready","status":"False","reason":"Denied","message":"hunter2 is wrong"}]}}`
		deployment = `{"apiVersion":"apps/v1","kind":"Deployment","spec":{"replicas":3,"minReadySeconds":4711},"status":{"readyReplicas":2}}`
	)
	for name, tc := range map[string]struct {
		object        string
		sensitive     bool
		printed, want string
	}{
		"a Secret's data":           {secret, false, `\(o.data.k)`, "(withheld)"},
		"a Secret's annotation":     {secret, false, `\(o.metadata.annotations.a)`, "(withheld)"},
		"what names a Secret":       {secret, false, `\(o.metadata.name) \(o.type) \(len(o.data))`, "login Opaque 1"},
		"numbers":                   {widget, true, `\(o.spec.replicas) \(o.status.pin)`, "(withheld) (withheld)"},
		"texts in status":           {widget, true, `\(o.status.dsn) \(o.status.conditions[0].message)`, "(withheld) (withheld)"},
		"the state":                 {widget, true, `\(o.status.phase) \(o.status.conditions[0].status) \(o.status.conditions[0].reason)`, "Up False Denied"},
		"counts of pods":            {deployment, true, `\(o.status.readyReplicas)/\(o.spec.replicas) \(o.spec.minReadySeconds)`, "2/3 (withheld)"},
		"an object without secrets": {widget, false, `\(o.status.pin) \(o.status.dsn)`, "4711 hunter2"},
	} {
		in := input(snippets{CustomStatus: "let o = context.output\nmessage: \"" + tc.printed + `"`}, snippets{})
		in.Objects = []health.Object{{JSON: json.RawMessage(tc.object), Sensitive: tc.sensitive}}
		if got := check(t, in).Message; got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestTheHealthPolicySeesTheUnmaskedObject(t *testing.T) {
	in := input(snippets{
		Details:      `twice: *(context.output.n * 2) | "unknown"`,
		HealthPolicy: `isHealth: context.status.details.twice == 2`,
		CustomStatus: `message: "\(context.status.healthy) \(context.status.details.twice)"`,
	}, snippets{})
	in.Objects[0] = health.Object{JSON: json.RawMessage(`{"n":1}`), Sensitive: true}
	if status := check(t, in); !status.Healthy || status.Details["twice"] == "2" || status.Message != "true "+status.Details["twice"] {
		t.Errorf("got %+v", status)
	}
}
