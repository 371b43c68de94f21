package render

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/cue/schema"
	"mizzen.dev/mizzen/internal/kube/fields"
)

// Step is what a workflow step's template is told of the step.
type Step struct{ Name, ID, Group string }

// StepSource returns the template of a type of step.
func StepSource(defs *v1beta1.Definitions, stepType string) (string, error) {
	def := find(defs.WorkflowStepDefinitions, stepType)
	if def == nil {
		return "", &InvalidError{Problem: fmt.Sprintf("there is no WorkflowStepDefinition %q", stepType)}
	}
	text, err := source(def.Spec.Schematic, nil)
	if err != nil {
		return "", &InvalidError{Problem: err.Error()}
	}
	return text, nil
}

// IgnoredByStep returns the properties that a type of step would ignore. It returns none if the type has no template.
func IgnoredByStep(defs *v1beta1.Definitions, stepType string, properties map[string]any) []schema.Unknown {
	source, err := StepSource(defs, stepType)
	if err != nil {
		return nil
	}
	return declared(source).Ignored(properties)
}

// StepContextNames returns the fields that the context of a step can have.
func StepContextNames() []string {
	in := Input{Application: &v1beta1.Application{}, Custom: json.RawMessage("{}")}
	template, _ := New(nil, Options{}).StepTemplate(in, Step{Group: "any"}, "", nil) // only properties can be at fault
	return slices.Sorted(maps.Keys(template.Context))
}

// StepTemplate gives a step's source its properties and its context. It ignores the Component and Placement of in.
func (r *Renderer) StepTemplate(in Input, step Step, source string, properties *runtime.RawExtension) (cueeval.Template, error) {
	template, err := r.template(source, properties)
	if err != nil {
		return template, &InvalidError{Problem: err.Error()}
	}
	in.Application = &v1beta1.Application{ObjectMeta: in.Application.ObjectMeta}
	in.Component, in.Placement = v1beta1.Component{Name: in.Application.Name}, Placement{}
	template.Context, err = (templateContext{in: &in}).shared(cueeval.Everything())
	if err != nil {
		return template, err
	}
	own := map[string]string{"cluster": "", "revision": "", "stepName": step.Name, "stepSessionID": step.ID, "spanID": step.ID}
	if step.Group != "" {
		own["stepGroupName"] = step.Group
	}
	for name, value := range own {
		template.Context[name], _ = json.Marshal(value) // a string always encodes
	}
	return template, nil
}

// WithInput returns a component with a value written at a path such as properties.env[0].value.
func WithInput(component v1beta1.Component, path string, value json.RawMessage) (filled v1beta1.Component, err error) {
	encoded, err := json.Marshal(component)
	if err == nil {
		encoded, err = fields.SetJSON(encoded, path, value)
	}
	if err == nil {
		err = json.Unmarshal(encoded, &filled)
	}
	return filled, err
}
