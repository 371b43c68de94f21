package validate_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/validate"
)

// Admission and the controller parse these in their own process, which a stack overflow would end.
func TestDeeplyNestedCUEEndsNoProcess(t *testing.T) {
	deep := strings.Repeat("a:", 500_000) + "1"
	mistakes := validate.Conditions(nil, []v1alpha1.SubStep{{Name: "deep", If: deep}})
	if len(mistakes) != 1 || mistakes[0].Problem != "it is too long" {
		t.Errorf("the mistakes are %v", mistakes)
	}
	step := &v1beta1.WorkflowStepDefinition{}
	step.Spec.Schematic = &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: "parameter: {}\nb: op.#ApplyComponent\n" + deep}}
	definitions := &v1beta1.Definitions{WorkflowStepDefinitions: map[string]*v1beta1.WorkflowStepDefinition{"request": step}}
	mistakes = validate.StepProperties(definitions, []v1alpha1.SubStep{{Type: "request", Properties: &runtime.RawExtension{Raw: []byte(`{"any":1}`)}}})
	if types := revision.TypesInSteps(definitions); len(mistakes)+len(types) > 0 {
		t.Errorf("a template that is not parsed gives %v and %v", mistakes, types)
	}
}
