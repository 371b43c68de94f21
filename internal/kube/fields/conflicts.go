package fields

import (
	"cmp"
	"maps"
	"slices"
)

// Extra is a field of a merged object that its manifest lacks.
type Extra struct {
	// parent is the path of the object that has the field.
	parent, name string
}

func (e Extra) String() string { return e.parent + "." + e.name }

// RemoveFrom deletes the field.
func (e Extra) RemoveFrom(object map[string]any) {
	parent, _ := GetPath(object, e.parent)
	fields, _ := parent.(map[string]any)
	delete(fields, e.name)
}

// Suspects returns the extra fields that may be why the server refuses a merged object, the likeliest first. refused is the path
// that it complains of. If that path is itself not in the manifest, it is the only suspect, and isDirect is true. Otherwise they
// are the fields that others have put in it or beside it, as the members of a union are. previous holds earlier manifests.
func Suspects(refused string, previous []map[string]any, want, merged map[string]any, m Managers) (suspects []Extra, isDirect bool) {
	var wanted, got any = want, merged
	earlier := make([]any, len(previous))
	for i := range previous {
		earlier[i] = previous[i]
	}
	for rest := refused; rest != ""; {
		s, next, err := cutSegment(rest, got)
		child := s.into(got)
		if err != nil || child == nil {
			return nil, false
		}
		here := refused[:len(refused)-len(rest)]
		wantedChild, managers := wantedAt(s, wanted, got, m)
		for i := range earlier {
			earlier[i], _ = wantedAt(s, earlier[i], got, m)
		}
		// What is left of a field that we have dropped, such as the defaults of a probe, may go whole.
		wasOurs := slices.ContainsFunc(earlier, func(value any) bool { return value != nil })
		switch {
		case wantedChild == nil && (s.index >= 0 || here == "" || hasMoreThanOneSegment(next) && !wasOurs):
			return nil, false // it is a whole element or subtree of another's, such as a sidecar, and not ours to remove
		case wantedChild == nil:
			return []Extra{{here, s.name}}, true
		case next == "":
			return append(extrasOfOthers(refused, wantedChild, child, managers), extrasOfOthers(here, wanted, got, m)...), false
		}
		wanted, got, m, rest = wantedChild, child, managers, next
	}
	return nil, false
}

// wantedAt returns what the manifest has for a field or an element of got, and who owns that.
func wantedAt(s segment, want, got any, m Managers) (any, Managers) {
	elements, isList := got.([]any)
	if !isList {
		return s.into(want), m.field(s.name)
	}
	list := m.list()
	if list.isAtomic() {
		return s.into(want), Managers{}
	}
	wanted, _ := want.([]any)
	return list.counterparts(wanted, elements)[s.index], list.element(elements[s.index])
}

func hasMoreThanOneSegment(path string) bool {
	_, rest, _ := cutSegment(path, nil)
	return rest != ""
}

// extrasOfOthers puts objects first, since most members of unions are.
func extrasOfOthers(path string, want, got any, m Managers) (extras []Extra) {
	wanted, _ := want.(map[string]any)
	fields, _ := got.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if path != "" && wanted[name] == nil && m.Others.field(name) != nil {
			extras = append(extras, Extra{path, name})
		}
	}
	rank := func(e Extra) int {
		if _, isObject := fields[e.name].(map[string]any); isObject {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(extras, func(a, b Extra) int { return cmp.Compare(rank(a), rank(b)) })
	return extras
}
