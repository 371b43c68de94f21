package fields

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// aliases are the two names of one field. The server fills each in from the other, and no schema says so.
var aliases = map[string]string{"serviceAccountName": "serviceAccount", "serviceAccount": "serviceAccountName"}

// Dropped is what an earlier manifest had, the new one has not, and the live object still has.
type Dropped struct {
	Paths []string
	// Stuck says that server-side apply would leave some of it, because we are not its only owner.
	Stuck bool
	// HasRemnant says that a dropped field keeps something of others. That may be defaults, which whoever created the object owns.
	HasRemnant bool
	// Swaps are the dropped fields in which the remnant may have taken the place of what we rendered.
	Swaps []Swap
}

// Swap is a field in which someone has changed or removed what we rendered, and put something else. They may have chosen another
// member of a union.
type Swap struct {
	// Path leads to the field in the live object.
	Path string
	// Earlier is its value in the earlier manifest, and Both the live value with what we rendered put back.
	Earlier, Both map[string]any
}

// WithoutDropped returns got without the fields that previous has and want has not, whoever else has written them.
// defaulted, if set, is previous with the server's defaults. No argument is changed.
func WithoutDropped(previous, defaulted, want, got map[string]any, m Managers) (map[string]any, Dropped) {
	var d dropping
	previous = maps.Clone(previous)
	delete(previous, "status")
	rest := d.object("", previous, defaulted, want, got, m)
	slices.Sort(d.Paths)
	return rest, d.Dropped
}

type dropping struct {
	Dropped
	// path names the elements of lists for people, and livePath by their index.
	path, livePath []string
}

// value returns what stays of got, which is nil if nothing does.
func (d *dropping) value(step, liveStep string, previous, defaulted, want, got any, m Managers) any {
	if previous == nil || got == nil {
		// For a few seconds after a CRD has gained a field, the server's watches still prune it. Its owner shows that it is there.
		d.Stuck = d.Stuck || previous != nil && want == nil && m.Others != nil
		return got
	}
	d.path, d.livePath = append(d.path, step), append(d.livePath, "["+liveStep+"]")
	defer func() { d.path, d.livePath = d.path[:len(d.path)-1], d.livePath[:len(d.livePath)-1] }()
	rest, isWhole := got, true
	switch got := got.(type) {
	case map[string]any:
		if !m.isAtomic() {
			before, _ := previous.(map[string]any)
			wanted, _ := want.(map[string]any)
			defaults, _ := defaulted.(map[string]any)
			rest, isWhole = d.object(strings.TrimPrefix(step, "."), before, defaults, wanted, got, m), false
		}
	case []any:
		if list := m.list(); !list.isAtomic() {
			before, _ := previous.([]any)
			wanted, _ := want.([]any)
			defaults, _ := defaulted.([]any)
			rest, isWhole = d.list(before, defaults, wanted, got, list), false
		}
	}
	if want != nil || !isWhole && !isEmpty(rest) {
		return rest
	}
	if isWhole || isEmpty(got) {
		d.note("", m)
	}
	return nil
}

func (d *dropping) object(field string, previous, defaulted, want, got map[string]any, m Managers) map[string]any {
	rest := maps.Clone(got)
	for name, before := range previous {
		if value := d.value("."+name, name, before, defaulted[name], want[name], got[name], m.field(name)); value != nil {
			rest[name] = value
		} else if got[name] != nil {
			delete(rest, name)
		}
		if alias := aliases[name]; alias != "" && want[alias] == nil && got[alias] != nil && outlivesChange(name, before, want[name]) {
			delete(rest, alias)
			d.note("."+alias, Managers{})
		}
	}
	if want == nil && mayHaveDefaults(field) {
		// The server's defaults go with the field that they are in.
		maps.DeleteFunc(rest, func(name string, value any) bool {
			return m.Others.field(name) == nil || previous[name] == nil && reflect.DeepEqual(value, defaulted[name])
		})
		if len(rest) > 0 {
			d.noteRemnant(previous, got)
		}
	}
	return rest
}

func (d *dropping) noteRemnant(previous, got map[string]any) {
	d.HasRemnant = true
	both := maps.Clone(got)
	for name, earlier := range previous {
		if _, isObject := got[name].(map[string]any); !isObject { // an object that is still there is a swap of its own
			both[name] = earlier
		}
	}
	if !reflect.DeepEqual(both, got) {
		d.Swaps = append(d.Swaps, Swap{Path: strings.Join(d.livePath, ""), Earlier: previous, Both: both})
	}
}

// outlivesChange reports whether the other name of a field would keep its old value. Only a new serviceAccountName overwrites its alias.
func outlivesChange(name string, before, want any) bool {
	isSet := func(value any) bool { return value != nil && value != "" }
	return isSet(before) && !equalScalars(before, want) && (!isSet(want) || name == "serviceAccount")
}

func (d *dropping) list(previous, defaulted, want, got []any, list managedList) []any {
	before, defaults, wanted := list.counterparts(previous, got), list.counterparts(defaulted, got), list.counterparts(want, got)
	rest := make([]any, 0, len(got))
	for i, element := range got {
		// An element whose key someone has edited, such as a port's number, is still recognised by its name.
		hasName := func(other any) bool { return nameOf(element) != "" && nameOf(other) == nameOf(element) }
		wasRendered := before[i] != nil || slices.ContainsFunc(previous, hasName) && !slices.ContainsFunc(want, hasName)
		if wasRendered && wanted[i] == nil {
			d.note(list.describe(element, i), list.element(element))
		} else {
			rest = append(rest, d.value(list.describe(element, i), strconv.Itoa(i), before[i], defaults[i], wanted[i], element, list.element(element)))
		}
	}
	return rest
}

func (d *dropping) note(step string, m Managers) {
	d.Paths = append(d.Paths, strings.TrimPrefix(strings.Join(d.path, "")+step, "."))
	d.Stuck = d.Stuck || m.Ours == nil || m.Others != nil
}

// mayHaveDefaults is false for the maps in which a key without an owner is someone's, as when it was written with the status.
func mayHaveDefaults(field string) bool {
	return field != "metadata" && field != "labels" && field != "annotations"
}
