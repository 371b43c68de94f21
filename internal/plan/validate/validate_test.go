package validate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/definitions"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

func builtInDefinitions(t *testing.T) v1beta1.Definitions {
	t.Helper()
	objects, err := definitions.Objects("vela-system")
	if err != nil {
		t.Fatal(err)
	}
	defs := v1beta1.Definitions{WorkflowStepDefinitions: map[string]*v1beta1.WorkflowStepDefinition{}}
	for _, object := range objects {
		if object.GetKind() != "WorkflowStepDefinition" {
			continue
		}
		definition := &v1beta1.WorkflowStepDefinition{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, definition); err != nil {
			t.Fatal(err)
		}
		defs.WorkflowStepDefinitions[definition.Name] = definition
	}
	return defs
}

func stepsOf(t *testing.T, list string) (steps []v1alpha1.SubStep) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("["+list+"]"), &steps); err != nil {
		t.Fatal(err)
	}
	return steps
}

// expect wants no mistake if want is empty.
func expect(t *testing.T, mistakes []Mistake, want string) {
	t.Helper()
	var errs []error
	for _, mistake := range mistakes {
		errs = append(errs, mistake)
	}
	if got := errors.Join(errs...); (got == nil) != (want == "") || !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v, want %q", got, want)
	}
}

func TestEveryBuiltInStepRefusesAnUnknownProperty(t *testing.T) {
	defs := builtInDefinitions(t)
	for name := range defs.WorkflowStepDefinitions {
		t.Run(name, func(t *testing.T) {
			expect(t, StepProperties(&defs, stepsOf(t, `{name: a, type: `+name+`, properties: {bogus: 1}}`)), "properties.bogus: unknown property")
		})
	}
	for _, name := range builtInSteps {
		if defs.WorkflowStepDefinitions[name] == nil {
			t.Errorf("%s is not built in", name)
		}
	}
}

func TestStepProperties(t *testing.T) {
	defs := builtInDefinitions(t)
	defs.WorkflowStepDefinitions["own"] = defs.WorkflowStepDefinitions["deploy"]
	for step, want := range map[string]string{
		`type: deploy, properties: {policy: [prod]}`:                                       `step "a": properties.policy: unknown property; did you mean "policies"?`,
		`type: deploy, properties: {policies: [prod], auto: false}`:                        "",
		`type: deploy, inputs: [{from: x, parameterKey: atuo}]`:                            "properties.atuo",
		`type: deploy, inputs: [{from: x, parameterKey: "policies[0]"}]`:                   "",
		`type: suspend, properties: {duraton: 1h}`:                                         `did you mean "duration"?`,
		`type: apply-component, properties: {component: web, namespce: prod}`:              `did you mean "namespace"?`,
		`type: apply-component, inputs: [{from: x, parameterKey: image}]`:                  "",
		`type: notification, properties: {email: {from: {prot: 25}}}`:                      "properties.email.from.prot",
		`type: notification, properties: {slack: {message: {text: a, channel: passedOn}}}`: "",
		`type: apply-object, properties: {value: {anything: 1}}`:                           "",
		`type: own, properties: {policy: [prod]}`:                                          "",
	} {
		t.Run(step, func(t *testing.T) { expect(t, StepProperties(&defs, stepsOf(t, "{name: a, "+step+"}")), want) })
	}
}

func TestPlacements(t *testing.T) {
	policies := []v1beta1.ApplicationPolicy{{Name: "prod", Type: "topology"}, {Name: "small", Type: "override"}}
	each := func(components string) string {
		return "{name: a, type: deploy-components, properties: {components: [" + components + "]}}"
	}
	for steps, want := range map[string]string{
		`{name: a, type: deploy}`:                                                             `step "a": properties.policies: it names no topology, so the policy "prod"`,
		`{name: a, type: deploy, properties: {policies: [small]}}`:                            "it names no topology",
		`{name: a, type: deploy, properties: {policies: [prod]}}`:                             "",
		`{name: a, type: deploy}, {name: b, type: deploy, properties: {policies: [prod]}}`:    "",
		`{name: a, type: deploy}, {name: b, type: export-data, properties: {topology: prod}}`: "",
		`{name: a, type: deploy, inputs: [{from: x, parameterKey: policies}]}`:                "",

		each(`{name: web, policies: [prod]}, {name: db}`): "",
		each(`{name: web}`): `properties.components[0].policies: it names no topology, so the policy "prod"`,
		each(`{name: web}, {name: db, policies: [prod, small]}`):                                                                          `properties.components[1].policies: the override policy "small" would be ignored`,
		each(`{name: web, policies: [small], ofAnotherDefinition: true}`):                                                                 "",
		`{type: deploy-components, properties: {components: [{name: web}]}, inputs: [{from: x, parameterKey: "components[0].policies"}]}`: "",
	} {
		t.Run(steps, func(t *testing.T) { expect(t, Placements(policies, stepsOf(t, steps)), want) })
	}
}

func TestConditions(t *testing.T) {
	for condition, want := range map[string]string{
		`context.namespce == "prod"`:       `context has no field "namespce"; did you mean "namespace"?`,
		`context.namespce != _|_`:          `context has no field "namespce"`,
		`contxt.name == "a"`:               `there is no "contxt"; did you mean "context"?`,
		`context.namespace == prod`:        `there is no "prod"`,
		`Always`:                           `did you mean "always"?`,
		`context.namespace = = "prod"`:     "syntax error",
		`"true"`:                           "neither true nor false",
		`status["biuld-it"].succeeded`:     `there is no step "biuld-it"; did you mean "build-it"?`,
		`status.build-it.passed`:           `the status of a step has no field "passed"`,
		`inputs.verdikt == "ok"`:           `the step has no input from "verdikt"`,
		`[parameter.cuont][0] > 1`:         `the step has no property "cuont"`,
		`"\(context.title)" == "a"`:        `context has no field "title"`,
		`len(context.appLables.a.b) > 0`:   `context has no field "appLables"`,
		`always`:                           "",
		`false`:                            "",
		`status.build-it.succeeded`:        "",
		`status["build-it"].message != ""`: "",
		`status["step-0"].failed`:          "",

		`context.appLabels.env != _|_ && context.appLabels.env == "prod"`: "",
		`context.anything != _|_ && context.anything == "a"`:              "",
		`(*parameter.absent | false) || context.custom.a`:                 "",
		`inputs["verdict"] == "ok" && parameter.count > 1`:                "",
		`strings.HasPrefix(context.stepGroupName, "a")`:                   "",
		"import \"list\"\nlist.Contains([\"a\"], context.namespace)":      "",
		`len([for name, s in status if s.failed {name}]) == 0`:            "",
		`({a: true, let b = a, c: b}).c && (parameter.count & int) > 0`:   "",
	} {
		t.Run(condition, func(t *testing.T) {
			steps := stepsOf(t, `{name: build-it}, {name: a, properties: {count: 1}, inputs: [{from: verdict}]}`)
			steps[1].If = condition
			expect(t, Conditions(nil, steps), want)
		})
	}
}

func TestAStepHasTheInputsOfItsComponent(t *testing.T) {
	components := []v1beta1.Component{{Name: "web", Inputs: []v1alpha1.Input{{From: "host"}}}}
	expect(t, Conditions(components, stepsOf(t, `{type: apply-component, properties: {component: web}, if: 'inputs.host != ""'}`)), "")
}

func TestTheExamplesHaveNoMistake(t *testing.T) {
	paths, err := filepath.Glob("../../../definitions/examples/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("there are no examples: %v", err)
	}
	corpus, _ := filepath.Glob("../../../../shared/corpus/*/input.yaml") // it may be absent
	defs := builtInDefinitions(t)
	for _, path := range slices.Concat(paths, corpus) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for document := range strings.SplitSeq(string(text), "\n---") {
			snapshot := &v1beta1.Snapshot{Definitions: defs}
			if yaml.Unmarshal([]byte(document), &snapshot.Application) != nil || snapshot.Application.Kind != "Application" {
				continue
			}
			plan, _ := workflow.Build(snapshot) // one that names a Workflow has no steps here
			if mistakes := Run(snapshot, plan, false); len(mistakes) > 0 {
				t.Errorf("%s: %v", path, mistakes)
			}
		}
	}
}
