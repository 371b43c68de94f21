package validate

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/schema"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// nativeProperties are those of the steps that the controller runs itself, whatever definition has their name, and of those
// that take none. A template that declares none would count as taking any.
var nativeProperties = map[string][]string{
	workflow.TypeApplyComponent:        {"component", "cluster", "namespace"},
	workflow.TypeBuiltInApplyComponent: {"component", "value", "cluster", "namespace"},
	workflow.TypeSuspend:               {"duration", "message"},
	workflow.TypeGroup:                 {},
	"apply-application":                {},
	"apply-application-in-parallel":    {},
}

// builtInSteps are the other types that come with Mizzen. They are known by name, since after a swap their definitions
// are KubeVela's. What each takes is read from the definition that is in force.
var builtInSteps = strings.Fields(`apply-deployment apply-object apply-remaining apply-terraform-config apply-terraform-provider
	build-push-image check-metrics clean-jobs collect-service-endpoints create-config delete-config depends-on-app deploy
	deploy-cloud-resource deploy-components deploy2env deploy2runtime export-data export-service export2config export2secret
	generate-jdbc-connection list-config move-state notification print-message-in-status read-config read-object request
	restart-workflow share-cloud-resource vela-cli webhook`)

// StepProperties finds the properties of built-in steps that they would ignore, those that inputs set included. A step whose
// definition is not in defs is skipped.
func StepProperties(defs *v1beta1.Definitions, steps []v1alpha1.SubStep) (mistakes []Mistake) {
	for i, step := range steps {
		for _, unknown := range unknownProperties(defs, step) {
			mistakes = append(mistakes, Mistake{
				Index: i, Step: step.Name, Field: "properties." + unknown.Path, Problem: "unknown property" + didYouMean(unknown.Suggestion),
			})
		}
	}
	return mistakes
}

func unknownProperties(defs *v1beta1.Definitions, step v1alpha1.SubStep) (unknown []schema.Unknown) {
	if known, isNative := nativeProperties[step.Type]; isNative {
		for _, name := range slices.Sorted(maps.Keys(propertiesOf(step))) {
			if !slices.Contains(known, name) {
				unknown = append(unknown, schema.Unknown{Path: name, Suggestion: schema.Suggest(name, known)})
			}
		}
		return unknown
	}
	if name, _, _ := strings.Cut(step.Type, "@"); !slices.Contains(builtInSteps, name) {
		return nil
	}
	return render.IgnoredByStep(defs, step.Type, propertiesOf(step))
}

func appliesComponent(step v1alpha1.SubStep) bool {
	return step.Type == workflow.TypeApplyComponent || step.Type == workflow.TypeBuiltInApplyComponent
}

// propertiesOf returns a step's properties, with null for each that an input will set. What cannot be read or set is left
// for the step to report.
func propertiesOf(step v1alpha1.SubStep) map[string]any {
	var properties map[string]any
	if step.Properties == nil || json.Unmarshal(step.Properties.Raw, &properties) != nil || properties == nil {
		properties = map[string]any{}
	}
	for _, input := range step.Inputs {
		if input.ParameterKey != "" && !appliesComponent(step) { // there the key is within the component
			_ = fields.SetPath(properties, input.ParameterKey, nil)
		}
	}
	return properties
}
