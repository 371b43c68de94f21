package support

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
)

// opening begins an expression. Its escape, $$(, needs the same evaluation to become text.
const opening = "$("

const noExpressions = "expressions are not supported"

type finder struct {
	// expressions says that $( ) is not plain text.
	expressions bool
	found       []Finding
}

func inSpec(spec *v1beta1.ApplicationSpec, expressions bool) []Finding {
	f := finder{expressions: expressions}
	if len(spec.Sources) > 0 {
		f.add("spec.sources", "sources are not supported")
	}
	for i, component := range spec.Components {
		f.use(component.Type, component.Properties, "spec.components[%d].", i)
		for j, trait := range component.Traits {
			f.use(trait.Type, trait.Properties, "spec.components[%d].traits[%d].", i, j)
		}
	}
	for i, policy := range spec.Policies {
		f.use(policy.Type, policy.Properties, "spec.policies[%d].", i)
	}
	if spec.Workflow != nil {
		f.steps("spec.workflow.", spec.Workflow.Steps)
	}
	return append(f.found, unknownFields("spec.", spec.Unknown)...)
}

// InWorkflow looks at a Workflow object. expressions says whether its Application has them.
func InWorkflow(workflow *v1alpha1.Workflow, expressions bool) []Finding {
	f := finder{expressions: expressions}
	f.steps("", workflow.Steps)
	return append(f.found, unknownFields("", workflow.Unknown)...)
}

// InPolicy looks at a Policy object. expressions says whether its Application has them.
func InPolicy(policy *v1alpha1.Policy, expressions bool) []Finding {
	f := finder{expressions: expressions}
	f.use(policy.Type, policy.Properties, "")
	return append(f.found, unknownFields("", policy.Unknown)...)
}

func (f *finder) add(path, problem string) {
	f.found = append(f.found, Finding{Path: path, Problem: problem})
}

func (f *finder) steps(prefix string, steps []v1alpha1.Step) {
	for i, step := range steps {
		if step.ForEach != nil {
			f.add(fmt.Sprintf("%ssteps[%d].forEach", prefix, i), "forEach is not supported")
		}
		f.step(step.SubStep, prefix+"steps[%d].", i)
		for j, member := range step.SubSteps {
			f.step(member, prefix+"steps[%d].subSteps[%d].", i, j)
		}
	}
}

func (f *finder) step(step v1alpha1.SubStep, place string, indexes ...any) {
	// No CUE starts so, whatever the gates say.
	if strings.HasPrefix(strings.TrimSpace(step.If), opening) || f.expressions && strings.Contains(step.If, opening) {
		f.add(fmt.Sprintf(place, indexes...)+"if", noExpressions+"; write the condition in CUE")
	}
	f.use(step.Type, step.Properties, place, indexes...)
}

// use looks at a component, trait, policy or step. Its path is spelt out only for a finding, since each reconcile comes here.
func (f *finder) use(typ string, properties *runtime.RawExtension, place string, indexes ...any) {
	if strings.Contains(typ, "/") {
		f.add(fmt.Sprintf(place, indexes...)+"type", fmt.Sprintf("%q is a type of a crate or module, and those are not supported", typ))
	}
	if f.expressions && properties != nil && bytes.Contains(properties.Raw, []byte(opening)) {
		f.values(fmt.Sprintf(place, indexes...)+"properties", gjson.ParseBytes(properties.Raw))
	}
}

// values adds the first text below value that has an expression. The keys of an object never have one.
func (f *finder) values(path string, value gjson.Result) (found bool) {
	if value.Type != gjson.JSON {
		found = strings.Contains(value.Str, opening)
		if found {
			f.add(path, noExpressions+", and the feature gate EnableCelExpressions makes $( ) one")
		}
		return found
	}
	for key, child := range value.ForEach {
		if !strings.Contains(child.Raw, opening) {
			continue
		}
		below := path + "." + key.Str
		if value.IsArray() {
			below = fmt.Sprintf("%s[%d]", path, key.Int())
		}
		if f.values(below, child) {
			return true
		}
	}
	return false
}
