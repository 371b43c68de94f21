package apply

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/kube/live"
)

// edit is one field of a merge patch. With no schema to go by, a list is one field.
type edit struct {
	path []string
	// value is nil for a field that is removed.
	value any
	// exists says that the live object has the field.
	exists bool
	// isNew is false only if all the recorded manifests have this value. A removal is never new.
	isNew bool
}

func (e edit) String() string { return strings.Join(e.path, ".") }

// isLost reports whether the edit is of metadata that an object like this one does not keep. It is still worth sending:
// vela-prism takes a dashboard's folder from a label.
func (e edit) isLost(object *live.Object) bool {
	return object.Unversioned && e.path[0] == "metadata" && !e.exists
}

// editsOf returns, in the order of their paths, the edits that give got the fields of want, and take away those that only the
// earlier manifests have. Status, and the fields that name the object, are left out.
func editsOf(want, got map[string]any, earlier []map[string]any) []edit {
	return slices.DeleteFunc(editsUnder(nil, want, got, earlier), func(e edit) bool {
		return e.path[0] == "status" || slices.Contains([]string{"apiVersion", "kind", "metadata.name", "metadata.namespace"}, e.String())
	})
}

func editsUnder(parent []string, want, got map[string]any, earlier []map[string]any) (edits []edit) {
	names := slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		e := edit{path: append(slices.Clip(parent), name), value: want[name], exists: got[name] != nil, isNew: want[name] != nil && len(earlier) == 0}
		wasRendered, earlierFields := false, make([]map[string]any, len(earlier))
		for i, manifest := range earlier {
			earlierFields[i], _ = manifest[name].(map[string]any)
			wasRendered = wasRendered || manifest[name] != nil
			e.isNew = e.isNew || e.value != nil && !reflect.DeepEqual(manifest[name], e.value)
		}
		wantFields, wantsMap := e.value.(map[string]any)
		gotFields, hasMap := got[name].(map[string]any)
		switch {
		case e.value == nil && (!wasRendered || !e.exists):
		case e.value == nil && hasMap:
			edits = append(edits, removalsUnder(e, gotFields, earlierFields)...)
		case wantsMap && (hasMap || !e.exists):
			edits = append(edits, editsUnder(e.path, wantFields, gotFields, earlierFields)...)
		case e.value == nil, !covers(got[name], e.value), hasDroppedField(e.value, got[name], name, earlier):
			edits = append(edits, e)
		}
	}
	return edits
}

// removalsUnder removes a map that is no longer wanted, or only its rendered fields if others have added to it.
func removalsUnder(whole edit, got map[string]any, earlier []map[string]any) []edit {
	inner := editsUnder(whole.path, nil, got, earlier)
	keepsSome := len(inner) != len(got) || slices.ContainsFunc(inner, func(e edit) bool { return len(e.path) > len(whole.path)+1 })
	if keepsSome {
		return inner
	}
	return []edit{whole}
}

// hasDroppedField reports whether a list that covers want still has a field inside it that only an earlier manifest gave.
func hasDroppedField(want, got any, name string, earlier []map[string]any) bool {
	return slices.ContainsFunc(earlier, func(manifest map[string]any) bool { return remains(manifest[name], want, got) })
}

func remains(earlier, want, got any) bool {
	if want == nil {
		return earlier != nil && got != nil
	}
	switch earlier := earlier.(type) {
	case map[string]any:
		wantFields, _ := want.(map[string]any)
		gotFields, _ := got.(map[string]any)
		for name, value := range earlier {
			if remains(value, wantFields[name], gotFields[name]) {
				return true
			}
		}
	case []any:
		wantElements, _ := want.([]any)
		gotElements, _ := got.([]any)
		for i := range min(len(earlier), len(wantElements), len(gotElements)) {
			if remains(earlier[i], wantElements[i], gotElements[i]) {
				return true
			}
		}
	}
	return false
}

// covers reports whether got has all that want has. A server may add defaults, and leave out zero values.
func covers(got, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		gotFields, isMap := got.(map[string]any)
		for name, value := range want {
			if !covers(gotFields[name], value) {
				return false
			}
		}
		return isMap || got == nil
	case []any:
		gotElements, isList := got.([]any)
		return (isList || got == nil) && slices.EqualFunc(gotElements, want, covers)
	case float64:
		whole, isWhole := got.(int64) // 1.0 comes back as 1
		return got == want || isWhole && float64(whole) == want || got == nil && want == 0
	default:
		return got == want || got == nil && reflect.ValueOf(want).IsZero()
	}
}

// withEdits returns a copy of an object as the edits would leave it.
func withEdits(object *unstructured.Unstructured, edits []edit) (*unstructured.Unstructured, error) {
	object = object.DeepCopy()
	for _, e := range edits {
		if e.value == nil {
			unstructured.RemoveNestedField(object.Object, e.path...)
			continue
		}
		for depth := range e.path { // a null on the way would not be taken for a missing map
			if parent, found, _ := unstructured.NestedFieldNoCopy(object.Object, e.path[:depth]...); found && parent == nil {
				unstructured.RemoveNestedField(object.Object, e.path[:depth]...)
			}
		}
		if err := unstructured.SetNestedField(object.Object, e.value, e.path...); err != nil {
			return nil, err
		}
	}
	return object, nil
}
