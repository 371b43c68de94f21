package apply

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"mizzen.dev/mizzen/internal/kube/fields"
)

const fieldCABundle = "caBundle"

// mayHaveCABundle saves a walk through every other manifest.
func (m Manifest) mayHaveCABundle() bool {
	has := func(manifest json.RawMessage) bool { return bytes.Contains(manifest, []byte(`"`+fieldCABundle+`"`)) }
	return has(m.JSON) || slices.ContainsFunc(m.Previous, has)
}

// placeholdersOf says which fields of a manifest only reserve a place for a controller's value. It returns nil if there can be none.
func placeholdersOf(manifest Manifest, body map[string]any) fields.IsPlaceholder {
	switch kind := manifest.Ref.GroupKind; {
	case manifest.Ref.IsSecret():
		return func(parent, _ string, value any) bool { return parent == "data" && value == "" }
	case kind == schema.GroupKind{Kind: "ServiceAccount"}:
		return func(parent, _ string, value any) bool {
			list, isList := value.([]any)
			return parent == "" && isList && len(list) == 0
		}
	case kind == schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"} && body["aggregationRule"] != nil:
		return func(parent, name string, _ any) bool { return parent == "" && name == "rules" }
	case manifest.mayHaveCABundle():
		return func(_, name string, value any) bool { return name == fieldCABundle && isBlankBundle(value) }
	default:
		return nil
	}
}

// isBlankBundle is true of what generators write for a bundle that is injected later: nothing, or a line break, escaped or not.
func isBlankBundle(value any) bool {
	text, isText := value.(string)
	decoded, err := base64.StdEncoding.DecodeString(text)
	return isText && err == nil && (len(bytes.TrimSpace(decoded)) == 0 || string(decoded) == `\n`)
}

// omitFilled takes the placeholders that others have filled in out of the body. It does the same for the previous manifests, so that
// they do not count as dropped.
func omitFilled(change *Change, content *unstructured.Unstructured, managers fields.Managers) {
	omit := func(body map[string]any, previous []map[string]any) (filled []fields.Filled) {
		if is := placeholdersOf(change.Manifest, body); is != nil {
			filled = fields.FindFilled(previous, body, content.Object, managers, is)
		}
		for _, placeholder := range filled {
			placeholder.Omit()
		}
		return filled
	}
	change.filled = omit(change.body.Object, change.previous)
	for _, previous := range change.previous {
		omit(previous, nil)
	}
}
