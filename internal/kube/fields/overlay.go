package fields

import (
	"maps"
	"slices"
)

// Overlay does on the client what server-side apply would do: it returns got with the fields of want
// set, and with our fields that want no longer has removed. Neither argument is changed.
func Overlay(want, got map[string]any, m Managers) map[string]any {
	merged := make(map[string]any, len(got))
	maps.Copy(merged, got)
	for name, value := range got {
		if _, wanted := want[name]; wanted || m.Ours.field(name) == nil {
			continue
		}
		if rest, left := ofOthers(name, value, m.field(name)); left {
			merged[name] = rest
		} else {
			delete(merged, name)
		}
	}
	for name, value := range want {
		merged[name] = overlayValue(value, got[name], m.field(name))
	}
	return merged
}

func overlayValue(want, got any, m Managers) any {
	if m.isAtomic() {
		return want
	}
	switch want := want.(type) {
	case map[string]any:
		gotFields, _ := got.(map[string]any)
		return Overlay(want, gotFields, m)
	case []any:
		gotElements, _ := got.([]any)
		return overlayList(want, gotElements, m.list())
	default:
		return want
	}
}

func overlayList(want, got []any, list managedList) []any {
	if list.isAtomic() {
		return want
	}
	matches := list.pair(want, got)
	merged := slices.Clone(want)
	for i, match := range matches {
		if match >= 0 {
			merged[i] = overlayValue(want[i], got[match], list.element(got[match]))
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
		if !slices.Contains(matches, j) && list.ours.ownedOf(element) == nil && !lost(element) {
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

// ofOthers returns the part of a field of ours that only others own, if there is any. The server's defaults in it go with the field.
func ofOthers(field string, value any, m Managers) (rest any, left bool) {
	if m.Ours == nil {
		return value, m.Others != nil
	}
	if m.isAtomic() {
		return nil, false
	}
	switch value := value.(type) {
	case map[string]any:
		rest := map[string]any{}
		for name, child := range value {
			if child, left := ofOthers(name, child, m.field(name)); left || child != nil && !mayHaveDefaults(field) {
				rest[name] = child
			}
		}
		return rest, len(rest) > 0
	case []any:
		rest := overlayList(nil, value, m.list())
		return rest, len(rest) > 0
	default:
		return nil, false
	}
}

// ReplacesUnownedList reports whether Overlay would replace a list of objects for want of knowing whether its elements have keys.
func ReplacesUnownedList(want, got any, m Managers) bool {
	switch want := want.(type) {
	case map[string]any:
		gotFields, _ := got.(map[string]any)
		for name, value := range want {
			if ReplacesUnownedList(value, gotFields[name], m.field(name)) {
				return !m.isAtomic()
			}
		}
	case []any:
		gotElements, _ := got.([]any)
		hasObjects := slices.ContainsFunc(gotElements, func(element any) bool { _, isObject := element.(map[string]any); return isObject })
		return hasObjects && len(want) > 0 && m.Ours == nil && m.Others == nil
	}
	return false
}
