package revision

import (
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cuecompat"
)

// StepType is a component or trait type that a step's template gives to what it delivers.
type StepType struct {
	Kind v1beta1.DefinitionType
	Type string
}

// TypesInSteps returns those that the templates of steps spell out, in an inline override or in a component that they apply.
// A run renders with the definitions of its revision alone, so that must hold these too. It goes by syntax, so some may be no type.
func TypesInSteps(definitions *v1beta1.Definitions) (types []StepType) {
	for _, name := range slices.Sorted(maps.Keys(definitions.WorkflowStepDefinitions)) {
		step := definitions.WorkflowStepDefinitions[name]
		if step == nil || step.Spec.Schematic == nil || step.Spec.Schematic.CUE == nil {
			continue
		}
		template := step.Spec.Schematic.CUE.Template
		overrides := strings.Contains(template, "inlinePolicies") && strings.Contains(template, `"override"`)
		if !overrides && !strings.Contains(template, "#ApplyComponent") || cuecompat.MayBeTooDeep(template) {
			continue
		}
		if file, err := parser.ParseFile(name, template); err == nil { // the step's run reports an error
			types = append(types, typesIn(file)...)
		}
	}
	return types
}

func typesIn(file *ast.File) (types []StepType) {
	kinds := map[string]v1beta1.DefinitionType{"traits": v1beta1.DefinitionTrait, "components": v1beta1.DefinitionComponent, "value": v1beta1.DefinitionComponent}
	labels := []string{""}
	ast.Walk(file, func(node ast.Node) bool {
		field, isField := node.(*ast.Field)
		if !isField {
			return true
		}
		label, _, _ := ast.LabelName(field.Label) // one that is computed names nothing here
		kind := kinds[labels[len(labels)-1]]
		if text, isLiteral := field.Value.(*ast.BasicLit); isLiteral && label == "type" && kind != "" {
			if name, err := literal.Unquote(text.Value); err == nil {
				types = append(types, StepType{kind, name})
			}
		}
		labels = append(labels, label)
		return true
	}, func(node ast.Node) {
		if _, isField := node.(*ast.Field); isField {
			labels = labels[:len(labels)-1]
		}
	})
	return types
}

// dropUnmatchedStepTypes removes the definitions that only one side holds for its steps' templates. vela-core and Mizzen 0.1 store none.
func dropUnmatchedStepTypes(left, right content, of *v1beta1.Definitions) {
	if len(left.Components) == len(right.Components) && len(left.Traits) == len(right.Traits) {
		return
	}
	for _, t := range TypesInSteps(of) {
		if t.Kind == v1beta1.DefinitionTrait {
			dropUnmatched(left.Traits, right.Traits, t.Type)
		} else {
			dropUnmatched(left.Components, right.Components, t.Type)
		}
	}
}

func dropUnmatched[Spec any](left, right map[string]Spec, typ string) {
	name, _, _ := strings.Cut(typ, "@")
	for _, key := range []string{name, typ} {
		_, inLeft := left[key]
		if _, inRight := right[key]; inLeft != inRight {
			delete(left, key)
			delete(right, key)
		}
	}
}
