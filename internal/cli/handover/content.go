package handover

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// contentFields are those of a definition and of a ConfigMap.
var contentFields = []string{"spec", "data"}

func sameContent(a, b *unstructured.Unstructured) bool {
	for _, field := range contentFields {
		if !reflect.DeepEqual(meaningOf(a.Object[field]), meaningOf(b.Object[field])) {
			return false
		}
	}
	return true
}

// meaningOf leaves out empty fields, which vela-core adds and drops whenever it writes a definition back, and the space around a text.
func meaningOf(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, field := range value {
			if meaning := meaningOf(field); meaning != nil {
				fields[key] = meaning
			}
		}
		if len(fields) > 0 {
			return fields
		}
	case []any:
		if len(value) > 0 {
			return value
		}
	case string:
		if text := strings.TrimSpace(value); text != "" {
			return text
		}
	default:
		if value != false {
			return value
		}
	}
	return nil
}

// withContent returns a copy of an object that has another's content.
func withContent(object, other *unstructured.Unstructured) *unstructured.Unstructured {
	changed, source := object.DeepCopy(), other.DeepCopy()
	for _, field := range contentFields {
		delete(changed.Object, field)
		if content, has := source.Object[field]; has {
			changed.Object[field] = content
		}
	}
	return changed
}

// hasMetadata reports whether a live object has each label and annotation of another, but for the keys that are exempt.
func hasMetadata(live, other *unstructured.Unstructured, isExempt func(key string) bool) bool {
	has := func(have, want map[string]string) bool {
		for key, value := range want {
			if have[key] != value && !isExempt(key) {
				return false
			}
		}
		return true
	}
	return has(live.GetLabels(), other.GetLabels()) && has(live.GetAnnotations(), other.GetAnnotations())
}

// isHelmsOwn is for the marks of ownership, which the definitions that a hook applies do not have.
func isHelmsOwn(key string) bool {
	return key == "app.kubernetes.io/managed-by" || strings.HasPrefix(key, "meta.helm.sh/")
}
