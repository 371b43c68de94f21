package policy

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
)

// Subject is what a selector can see of an object.
type Subject struct {
	Component, ComponentType, OAMType, TraitType string
	Group, Kind, Name                            string
}

// SubjectOf describes a manifest or a live object.
func SubjectOf(object *unstructured.Unstructured) Subject {
	label := func(key string) string {
		value, _, _ := unstructured.NestedString(object.Object, "metadata", "labels", key)
		return value
	}
	subject := Subject{
		Component: label(oam.LabelComponent), ComponentType: label(oam.LabelWorkloadType),
		OAMType: label(oam.LabelResourceType), TraitType: label(oam.LabelTraitType),
		Group: object.GroupVersionKind().Group, Kind: object.GetKind(), Name: object.GetName(),
	}
	if subject.OAMType == "" && subject.TraitType != "" {
		subject.OAMType = oam.ResourceTypeTrait // the objects of PostDispatch traits lack that label
	}
	return subject
}

// PartialObject decodes only the kind and the metadata of an object's JSON. What cannot be read is left empty.
func PartialObject(content []byte) *unstructured.Unstructured {
	var partial struct {
		APIVersion string         `json:"apiVersion"`
		Kind       string         `json:"kind"`
		Metadata   map[string]any `json:"metadata"`
	}
	_ = json.Unmarshal(content, &partial)
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": partial.APIVersion, "kind": partial.Kind, "metadata": partial.Metadata}}
}

type selector struct {
	ComponentNames []string `json:"componentNames"`
	ComponentTypes []string `json:"componentTypes"`
	OAMTypes       []string `json:"oamTypes"`
	TraitTypes     []string `json:"traitTypes"`
	ResourceTypes  []string `json:"resourceTypes"`
	ResourceNames  []string `json:"resourceNames"`
}

// rule is the part that all rules have.
type rule struct {
	Selector selector `json:"selector"`
}

// matches needs every field that is given to match, and at least one to be given.
func (r rule) matches(subject Subject) bool {
	given := false
	for _, field := range [...]struct {
		allowed []string
		value   string
	}{
		{r.Selector.ComponentNames, subject.Component}, {r.Selector.ComponentTypes, subject.ComponentType},
		{r.Selector.OAMTypes, subject.OAMType}, {r.Selector.TraitTypes, subject.TraitType},
		{r.Selector.ResourceTypes, subject.Kind}, {r.Selector.ResourceNames, subject.Name},
	} {
		if len(field.allowed) > 0 && (field.value == "" || !slices.Contains(field.allowed, field.value)) {
			return false
		}
		given = given || len(field.allowed) > 0
	}
	return given
}

// firstMatch returns the zero rule if none matches.
func firstMatch[R interface{ matches(Subject) bool }](rules []R, subject Subject) (first R, found bool) {
	if i := slices.IndexFunc(rules, func(r R) bool { return r.matches(subject) }); i >= 0 {
		return rules[i], true
	}
	return first, false
}
