package preview

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"mizzen.dev/mizzen/internal/kube/manifests"
)

// without returns the properties less one field, and the path that went, which is empty if there is no such field.
// For an element of a list the whole list goes, since the others would otherwise change their indexes.
func without(properties *runtime.RawExtension, field string) (*runtime.RawExtension, string) {
	for strings.HasSuffix(field, "]") && strings.Contains(field, "[") {
		field = field[:strings.LastIndex(field, "[")]
	}
	var root any
	steps := manifests.SplitPath(field)
	if properties == nil || len(steps) == 0 || utiljson.Unmarshal(properties.Raw, &root) != nil {
		return nil, ""
	}
	parent, last := root, steps[len(steps)-1]
	for _, step := range steps[:len(steps)-1] {
		object, _ := parent.(map[string]any)
		items, _ := parent.([]any)
		parent = object[step.Field]
		if step.Index >= 0 && step.Index < len(items) {
			parent = items[step.Index]
		}
	}
	object, _ := parent.(map[string]any)
	if _, present := object[last.Field]; !present {
		return nil, ""
	}
	delete(object, last.Field)
	raw, err := json.Marshal(root)
	if err != nil {
		return nil, ""
	}
	return &runtime.RawExtension{Raw: raw}, field
}
