package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Override is the properties of an override policy.
type Override struct {
	Components []ComponentPatch `json:"components"`
	// Selector names the components to keep. Nil keeps all.
	Selector []string `json:"selector"`
}

// ComponentPatch changes the components that it matches, or is a new one.
type ComponentPatch struct {
	// Name is that of a component, or else an unanchored regular expression in which * stands for any text.
	Name             string                `json:"name"`
	Type             string                `json:"type"`
	Properties       *runtime.RawExtension `json:"properties"`
	Traits           []TraitPatch          `json:"traits"`
	ExternalRevision string                `json:"externalRevision"`
}

// TraitPatch changes, adds or removes the traits of a type.
type TraitPatch struct {
	Type       string                `json:"type"`
	Properties *runtime.RawExtension `json:"properties"`
	Disable    bool                  `json:"disable"`
}

// Apply returns the overridden components, and leaves its arguments as they are. inSpec are the Application's own,
// some of which an earlier override may have left out.
func (o Override) Apply(components, inSpec []v1beta1.Component) ([]v1beta1.Component, error) {
	components = slices.Clone(components)
	for n, patch := range o.Components {
		matches, err := patch.matcher(components, inSpec)
		if err != nil {
			return nil, fmt.Errorf("components[%d].name: %w", n, err)
		}
		matched := patch.Name == ""
		for i, component := range components {
			isOtherType := patch.Type != "" && patch.Type != component.Type
			if !matches(component.Name) || patch.Name == "" && isOtherType {
				continue
			}
			matched = true
			if isOtherType {
				component = v1beta1.Component{Name: component.Name, Type: patch.Type}
			}
			components[i] = patch.over(component)
		}
		if !matched && patch.Type != "" {
			components = append(components, patch.over(v1beta1.Component{Name: patch.Name, Type: patch.Type}))
		} else if !matched && (o.Selector == nil || slices.Contains(o.Selector, patch.Name)) {
			return nil, fmt.Errorf("components[%d]: %q matches no component, and has no type with which to add one", n, patch.Name)
		}
	}
	return selectComponents(components, o.Selector), nil
}

// matcher takes a component's name literally, or db would also patch db-proxy.
func (p ComponentPatch) matcher(components, inSpec []v1beta1.Component) (func(name string) bool, error) {
	isNamed := func(component v1beta1.Component) bool { return component.Name == p.Name }
	if slices.ContainsFunc(components, isNamed) || slices.ContainsFunc(inSpec, isNamed) {
		return func(name string) bool { return name == p.Name }, nil
	}
	pattern, err := regexp.Compile(strings.ReplaceAll(p.Name, "*", ".*"))
	if err != nil {
		return nil, err
	}
	return pattern.MatchString, nil
}

func (p ComponentPatch) over(component v1beta1.Component) v1beta1.Component {
	component.Properties = mergeProperties(component.Properties, p.Properties)
	component.ExternalRevision = cmp.Or(p.ExternalRevision, component.ExternalRevision)
	component.Traits = slices.Clone(component.Traits)
	for _, patch := range p.Traits {
		isMeant := func(trait v1beta1.Trait) bool { return trait.Type == patch.Type }
		switch {
		case patch.Disable:
			component.Traits = slices.DeleteFunc(component.Traits, isMeant)
		case !slices.ContainsFunc(component.Traits, isMeant):
			component.Traits = append(component.Traits, v1beta1.Trait{Type: patch.Type, Properties: patch.Properties})
		default:
			for i, trait := range component.Traits {
				if isMeant(trait) {
					component.Traits[i].Properties = mergeProperties(trait.Properties, patch.Properties)
				}
			}
		}
	}
	return component
}

func selectComponents(components []v1beta1.Component, names []string) []v1beta1.Component {
	if names == nil {
		return components
	}
	return slices.DeleteFunc(slices.Clone(components), func(component v1beta1.Component) bool { return !slices.Contains(names, component.Name) })
}

func mergeProperties(base, patch *runtime.RawExtension) *runtime.RawExtension {
	if base == nil || patch == nil {
		return cmp.Or(base, patch)
	}
	return &runtime.RawExtension{Raw: mergeJSON(base.Raw, patch.Raw)}
}

// mergeJSON merges objects field by field, where null removes one, and replaces anything else. No number is parsed.
func mergeJSON(base, patch json.RawMessage) json.RawMessage {
	var fields, changes map[string]json.RawMessage
	if json.Unmarshal(base, &fields) != nil || json.Unmarshal(patch, &changes) != nil || fields == nil || changes == nil {
		return patch
	}
	for name, change := range changes {
		if string(change) == "null" {
			delete(fields, name)
		} else {
			fields[name] = mergeJSON(fields[name], change)
		}
	}
	merged, _ := json.Marshal(fields) // every part has just been decoded
	return merged
}
