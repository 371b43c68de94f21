package webhook

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// runtimeValues are the properties that steps and override policies give to components once a workflow runs.
type runtimeValues struct {
	byComponent map[string][]v1alpha1.Input
	overrides   []override
}

// override is an entry of an override policy. An empty name or type fits any component.
type override struct {
	Name, Type string
	Properties map[string]json.RawMessage
	Traits     []struct {
		Type       string
		Properties map[string]json.RawMessage
	}
	names *regexp.Regexp
}

func (r *review) runtimeValues() runtimeValues {
	later := runtimeValues{byComponent: map[string][]v1alpha1.Input{}}
	for _, step := range r.steps {
		if step.Type == "apply-component" {
			name := catalog.Decoded[struct{ Component string }](step.Properties).Component
			later.byComponent[name] = append(later.byComponent[name], step.Inputs...)
		}
	}
	for _, policy := range r.policies {
		if policy.Type != "override" {
			continue
		}
		for _, o := range catalog.Decoded[struct{ Components []override }](policy.Properties).Components {
			o.names = wildcards(o.Name)
			later.overrides = append(later.overrides, o)
		}
	}
	return later
}

// wildcards matches a whole text against any of the patterns, in which * stands for any text.
func wildcards(patterns ...string) *regexp.Regexp {
	var choices []string
	for _, pattern := range patterns {
		pattern = strings.TrimSpace(strings.ToValidUTF8(pattern, "?"))
		choices = append(choices, strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*"))
	}
	return regexp.MustCompile("^(?:" + strings.Join(choices, "|") + ")$")
}

// inputsOf returns the component's own inputs, and one more for each property that comes from elsewhere.
func (l runtimeValues) inputsOf(component v1beta1.Component) []v1alpha1.Input {
	inputs := slices.Concat(component.Inputs, l.byComponent[component.Name])
	add := func(prefix string, properties map[string]json.RawMessage) {
		for key := range properties {
			inputs = append(inputs, v1alpha1.Input{ParameterKey: prefix + "properties." + key})
		}
	}
	for _, o := range l.overrides {
		isOtherName := o.Name != "" && !o.names.MatchString(component.Name)
		isOtherType := o.Name == "" && o.Type != "" && o.Type != component.Type
		if isOtherName || isOtherType {
			continue
		}
		add("", o.Properties)
		for _, patch := range o.Traits {
			for i, trait := range component.Traits {
				if trait.Type == patch.Type {
					add(fmt.Sprintf("traits[%d].", i), patch.Properties)
				}
			}
		}
	}
	return inputs
}
