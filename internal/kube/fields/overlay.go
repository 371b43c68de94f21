package fields

import (
	"maps"
	"slices"
	"strings"
)

// Overlay does on the client what server-side apply would do: it returns got with the fields of want
// set, and with the owned fields that want no longer has removed. Neither argument is changed.
func Overlay(want, got map[string]any, owned Owned) map[string]any {
	merged := make(map[string]any, len(got))
	maps.Copy(merged, got)
	for name, value := range got {
		if _, wanted := want[name]; wanted {
			continue
		}
		if rest, left := withoutOwned(value, owned.field(name)); left {
			merged[name] = rest
		} else {
			delete(merged, name)
		}
	}
	if member := formerMember(want, got); member != "" {
		delete(merged, member)
	}
	for name, value := range want {
		merged[name] = overlayValue(value, got[name], owned.field(name))
	}
	return merged
}

// formerMember names the field that belongs to got's type, if want changes the type. By Kubernetes' convention for unions,
// rollingUpdate belongs to RollingUpdate. Such a field must be removed even if it is a default, which nobody owns.
func formerMember(want, got map[string]any) string {
	was, _ := got["type"].(string)
	if now, set := want["type"].(string); !set || was == "" || was == now {
		return ""
	}
	return strings.ToLower(was[:1]) + was[1:]
}

func overlayValue(want, got any, owned Owned) any {
	if owned.isLeaf() {
		return want
	}
	switch want := want.(type) {
	case map[string]any:
		gotFields, _ := got.(map[string]any)
		return Overlay(want, gotFields, owned)
	case []any:
		gotElements, _ := got.([]any)
		return overlayList(want, gotElements, owned.listShape())
	default:
		return want
	}
}

func overlayList(want, got []any, shape listShape) []any {
	if shape.isAtomic() {
		return want
	}
	matches := shape.pair(want, got)
	merged := slices.Clone(want)
	for i, match := range matches {
		if match >= 0 {
			merged[i] = overlayValue(want[i], got[match], shape.ownedOf(got[match]))
		}
	}
	// An element whose key someone has edited is still recognised by its name.
	lost := func(element any) bool {
		for i, match := range matches {
			if name := nameOf(element); match < 0 && name != "" && name == nameOf(want[i]) {
				return true
			}
		}
		return false
	}
	for j, element := range got {
		if !slices.Contains(matches, j) && shape.ownedOf(element) == nil && !lost(element) {
			merged = append(merged, element)
		}
	}
	return merged
}

func nameOf(element any) string {
	elementFields, _ := element.(map[string]any)
	name, _ := elementFields["name"].(string)
	return name
}

// withoutOwned returns the part of value that others own, if there is any.
func withoutOwned(value any, owned Owned) (rest any, left bool) {
	if owned == nil {
		return value, true
	}
	if owned.isLeaf() {
		return nil, false
	}
	switch value := value.(type) {
	case map[string]any:
		rest := Overlay(nil, value, owned)
		return rest, len(rest) > 0
	case []any:
		rest := overlayList(nil, value, owned.listShape())
		return rest, len(rest) > 0
	default:
		return nil, false
	}
}
