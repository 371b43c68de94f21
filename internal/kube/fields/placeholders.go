package fields

import (
	"reflect"
	"slices"
)

// IsPlaceholder reports whether a manifest only reserves a field for someone else to fill in. parent is the name of the enclosing field.
type IsPlaceholder func(parent, name string, value any) bool

// Filled is a placeholder that someone has filled in.
type Filled struct {
	in    map[string]any
	name  string
	value any
	// earlier are the counterparts of in, in the earlier manifests.
	earlier []map[string]any
}

// Omit takes the field out of the manifest, which leaves it to its owner, and out of the earlier ones, so that it does not count as dropped.
func (f Filled) Omit() {
	delete(f.in, f.name)
	for _, fields := range f.earlier {
		delete(fields, f.name)
	}
}

// Keep puts the live value into the manifest, for a write that replaces the whole object.
func (f Filled) Keep() { f.in[f.name] = f.value }

// FindFilled returns the placeholders of want whose live values are neither ours, nor what one of the previous manifests has set.
func FindFilled(previous []map[string]any, want, got map[string]any, m Managers, is IsPlaceholder) []Filled {
	earlier := make([]any, len(previous))
	for i := range previous {
		earlier[i] = previous[i]
	}
	return findFilled("", earlier, want, got, m, is)
}

func findFilled(parent string, earlier []any, want, got any, m Managers, is IsPlaceholder) (filled []Filled) {
	if m.isAtomic() {
		return nil // no part of it can be left to another
	}
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			live, managers := fields[name], m.field(name)
			earlierFields, before := make([]map[string]any, len(earlier)), make([]any, len(earlier))
			for i := range earlier {
				earlierFields[i], _ = earlier[i].(map[string]any)
				before[i] = earlierFields[i][name]
			}
			hasSetIt := func(old any) bool { return !is(parent, name, old) && reflect.DeepEqual(old, live) }
			switch isFilled := !isEmpty(live) && !equalScalars(live, value); {
			case !isFilled:
			case !is(parent, name, value):
				filled = append(filled, findFilled(name, before, value, live, managers, is)...)
			case managers.Ours != nil, slices.ContainsFunc(before, hasSetIt):
			case managers.list().isAtomic():
				filled = append(filled, Filled{want, name, live, earlierFields})
			default: // the earlier elements of a keyed list can be dropped one by one
				filled = append(filled, Filled{want, name, live, nil})
			}
		}
	case []any:
		elements, _ := got.([]any)
		list := m.list()
		if list.isAtomic() {
			return nil
		}
		before := make([][]any, len(elements))
		for _, old := range earlier {
			oldElements, _ := old.([]any)
			for i, element := range list.counterparts(oldElements, elements) {
				before[i] = append(before[i], element)
			}
		}
		for i, wanted := range list.counterparts(want, elements) {
			filled = append(filled, findFilled(parent, before[i], wanted, elements[i], list.element(elements[i]), is)...)
		}
	}
	return filled
}
