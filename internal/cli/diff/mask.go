package diff

import (
	"maps"
	"reflect"
	"slices"
)

const mask = "***"

// maskContent hides all values of an object but those that say which it is. Either side may be nil.
func maskContent(before, after map[string]any) {
	old, _ := before["metadata"].(map[string]any)
	recent, _ := after["metadata"].(map[string]any)
	maskFields(old, recent, fieldsBut(old, recent, "name", "namespace")...)
	maskFields(before, after, fieldsBut(before, after, "apiVersion", "kind", "metadata")...)
}

func fieldsBut(before, after map[string]any, ignored ...string) []string {
	fields := slices.Sorted(maps.Keys(before))
	for field := range after {
		if _, both := before[field]; !both {
			fields = append(fields, field)
		}
	}
	return slices.DeleteFunc(fields, func(field string) bool { return slices.Contains(ignored, field) })
}

// maskFields hides the values in some fields. It keeps their keys, and shows which values differ.
func maskFields(before, after map[string]any, fields ...string) {
	for _, field := range fields {
		old, recent := masked(before[field], after[field])
		if before[field] != nil {
			before[field] = old
		}
		if after[field] != nil {
			after[field] = recent
		}
	}
}

// masked takes nil for a value that one side lacks.
func masked(before, after any) (any, any) {
	oldMap, oldIsMap := before.(map[string]any)
	recentMap, recentIsMap := after.(map[string]any)
	oldList, oldIsList := before.([]any)
	recentList, recentIsList := after.([]any)
	switch {
	case (oldIsMap || before == nil) && (recentIsMap || after == nil):
		maskFields(oldMap, recentMap, fieldsBut(oldMap, recentMap)...)
		return before, after
	case (oldIsList || before == nil) && (recentIsList || after == nil):
		for i := range max(len(oldList), len(recentList)) {
			var old, recent any
			oldAt, recentAt := &old, &recent
			if i < len(oldList) {
				oldAt = &oldList[i]
			}
			if i < len(recentList) {
				recentAt = &recentList[i]
			}
			*oldAt, *recentAt = masked(*oldAt, *recentAt)
		}
		return before, after
	case before == nil || after == nil || reflect.DeepEqual(before, after):
		return mask, mask
	}
	return mask + " (before)", mask + " (after)"
}
