package revision_test

import (
	"fmt"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/revision"
)

func withStep(template string) *v1beta1.Snapshot {
	step := &v1beta1.WorkflowStepDefinition{}
	step.Spec.Schematic = &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: template}}
	return revision.Take(&v1beta1.Application{}, v1beta1.Definitions{WorkflowStepDefinitions: map[string]*v1beta1.WorkflowStepDefinition{"own": step}})
}

const scalingStep = `d: op.#Deploy & {inlinePolicies: [{type: "override", properties: components: [{traits: [{type: "scaler"}]}]}]}`

func TestTheTypesThatAStepSpellsOut(t *testing.T) {
	for name, tc := range map[string]struct{ template, want string }{
		"a trait of an inline override": {scalingStep, "[{Trait scaler}]"},
		"a component and its trait": {`a: op.#ApplyComponent & {value: {type: "worker@v2", traits: [if true {type: "labels"}]}}`,
			"[{Component worker@v2} {Trait labels}]"},
		"no property that is called type": {`a: op.#ApplyComponent & {value: properties: type: "NodePort"}`, "[]"},
		"no type that is computed":        {`a: op.#ApplyComponent & {value: type: parameter.type}`, "[]"},
		"none if it delivers nothing":     {`a: op.#Apply & {value: {kind: "Secret", type: "Opaque"}}`, "[]"},
		"none if it does not parse":       {`a: op.#ApplyComponent & {value: type: "worker"`, "[]"},
	} {
		if got := fmt.Sprint(revision.TypesInSteps(&withStep(tc.template).Definitions)); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestARevisionWithoutTheTypesOfItsStepsIsNotOutdated(t *testing.T) {
	for trait, want := range map[string]bool{"scaler": true, "other": false} {
		stored, desired := withStep(scalingStep), withStep(scalingStep)
		desired.TraitDefinitions = map[string]*v1beta1.TraitDefinition{trait: {}}
		if got := revision.SameContent(stored, desired); got != want {
			t.Errorf("with the trait %s, SameContent is %t", trait, got)
		}
	}
}
