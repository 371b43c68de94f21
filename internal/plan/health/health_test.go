package health_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/health"
)

type snippets = v1beta1.StatusSnippets

var kind = v1beta1.WorkloadKind{APIVersion: "v1", Kind: "Secret"}

// input is a component of type "c" with a workload and one output. Trait "t" is defined but not attached.
func input(component, trait snippets) health.Input {
	return health.Input{
		AppName: "shop", AppRevision: "shop-v2", Namespace: "ns", Cluster: "eu",
		Component: v1beta1.Component{Name: "web", Type: "c", Properties: &runtime.RawExtension{Raw: []byte(`{"p":7}`)}},
		Definitions: &v1beta1.Definitions{
			ComponentDefinitions: map[string]*v1beta1.ComponentDefinition{
				"c": {Spec: v1beta1.ComponentDefinitionSpec{Workload: v1beta1.WorkloadDescriptor{Definition: kind}, Status: &component}},
			},
			TraitDefinitions: map[string]*v1beta1.TraitDefinition{"t": {Spec: v1beta1.TraitDefinitionSpec{Status: &trait}}},
		},
		Objects: []health.Object{
			{JSON: json.RawMessage(`{"n":1,"data":{"password":"hunter2"}}`)},
			{Trait: oam.AuxiliaryWorkload, Key: "svc", JSON: json.RawMessage(`{"n":2}`)},
		},
	}
}

func check(t *testing.T, in health.Input) v1beta1.ComponentStatus {
	t.Helper()
	status, err := health.New(cueeval.NewInProcess()).Component(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func TestWorkloadSnippets(t *testing.T) {
	const failed = "healthPolicy cannot be evaluated: "
	for name, tc := range map[string]struct {
		snippets snippets
		healthy  bool
		message  string
		details  map[string]string
	}{
		"the policy decides": {snippets{HealthPolicy: "isHealth: context.output.n > context.outputs.svc.n"}, false, "", nil},
		"the context": {
			snippets{CustomStatus: `message: "\(context.name) \(context.appName) \(context.appRevision) \(parameter.p) \(context.parameter.p) \(context.status.healthy) \(context.namespace != _|_)"`},
			true, "web shop shop-v2 7 7 true false", nil,
		},
		"details are text in status and typed in later snippets": {
			snippets{
				Details:      "s: \"x\", n: *1 | int, l: [1, \"a\"], open: int, $h: 2, p: 3 @private(), q: 4 @local(), _z: 1\n" + strings.Repeat("k", 32) + ": 1",
				HealthPolicy: "isHealth: context.status.details.$h + context.status.details.n == 3 && context.status.details.p == _|_",
			},
			true, "", map[string]string{"s": "x", "n": "1", "l": `[1, "a"]`, "open": "_|_"},
		},
		"broken details and message are left out": {snippets{Details: "a: 1, b: 1 & 2", CustomStatus: "message: context.output.nope"}, true, "", nil},
		"a missing field is named":                {snippets{HealthPolicy: "isHealth: context.output.status.ready"}, false, failed + "field status does not exist (line 1)", nil},
		"a conflict anywhere fails the policy":    {snippets{HealthPolicy: "isHealth: true\nx: 1 & 2"}, false, failed + "a value is not what the policy expects (line 2)", nil},
		"a policy must set isHealth":              {snippets{HealthPolicy: "ok: true"}, false, failed + "it does not set isHealth", nil},
		"the definition's message goes first":     {snippets{HealthPolicy: "isHealth: {", CustomStatus: `message: "mine"`}, false, "mine", nil},
	} {
		t.Run(name, func(t *testing.T) {
			want := v1beta1.ComponentStatus{
				Name: "web", Namespace: "ns", Cluster: "eu", WorkloadDefinition: kind,
				Healthy: tc.healthy, WorkloadHealthy: tc.healthy, Message: tc.message, Details: tc.details,
			}
			if diff := cmp.Diff(want, check(t, input(tc.snippets, snippets{}))); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAFailingPolicyQuotesNoLiveValue(t *testing.T) {
	for _, policy := range []string{
		"isHealth: context.output.data.password",
		"isHealth: context.output.data.password > 1",
		`isHealth: (context.output.data.password & "x") == "x"`,
		"isHealth: {a: true}[context.output.data.password]",
		"isHealth: true, (context.output.data.password): 1 & 2",
		"isHealth: error(context.output.data.password)",
		"import \"strconv\"\nisHealth: strconv.ParseBool(context.output.data.password)",
	} {
		got := check(t, input(snippets{HealthPolicy: policy}, snippets{}))
		if got.Healthy || got.Message == "" || strings.Contains(got.Message, "hunter2") {
			t.Errorf("%s: healthy %t, message %q", policy, got.Healthy, got.Message)
		}
	}
}

func TestEachTraitSeesOnlyItsOwnObjects(t *testing.T) {
	in := input(snippets{}, snippets{
		HealthPolicy: "isHealth: context.outputs.o.n == 3",
		CustomStatus: `message: "n=\(context.outputs.o.n) of \(len(context.outputs)), workload \(context.output != _|_)"`,
	})
	in.Component.Traits = []v1beta1.Trait{{Type: "t@v1"}, {Type: "t@v1"}, {Type: "gone"}}
	in.Objects = append(in.Objects,
		health.Object{Trait: "t-v1", Key: "o", TraitIndex: "1", JSON: json.RawMessage(`{"n":4}`)},
		health.Object{Trait: "t-v1", Key: "o", TraitIndex: "0", JSON: json.RawMessage(`{"n":3}`)})
	got := check(t, in)
	want := []v1beta1.TraitStatus{
		{Type: "t-v1", Healthy: true, Message: "n=3 of 1, workload false"},
		{Type: "t-v1", Message: "n=4 of 1, workload false"},
		{Type: "gone", Message: `there is no TraitDefinition "gone"`},
	}
	if diff := cmp.Diff(want, got.Traits); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got.Healthy || !got.WorkloadHealthy || got.Message != want[0].Message {
		t.Errorf("got %+v; want a healthy workload in an unhealthy component with the first trait's message", got)
	}
}

var errDown = errors.New("down")

type broken struct{ cueeval.Evaluator }

func (broken) Status(context.Context, cueeval.StatusRequest) (cueeval.StatusAnswer, error) {
	return cueeval.StatusAnswer{}, errDown
}

func TestWhenTheEvaluatorIsAsked(t *testing.T) {
	checker := health.New(broken{})
	if got, err := checker.Component(t.Context(), input(snippets{}, snippets{})); err != nil || !got.Healthy {
		t.Errorf("without snippets: %+v, %v", got, err)
	}
	in := input(snippets{HealthPolicy: "isHealth: true"}, snippets{})
	if got, err := checker.Component(t.Context(), in); !errors.Is(err, errDown) || got.Healthy {
		t.Errorf("with a policy: %+v, %v", got, err)
	}
	in.Component.Traits = []v1beta1.Trait{{Type: "t"}}
	in.Definitions.TraitDefinitions["t"].Spec.ManageWorkload = true
	if got, err := checker.Component(t.Context(), in); err != nil || !got.Healthy {
		t.Errorf("with a managed workload: %+v, %v", got, err)
	}
}
