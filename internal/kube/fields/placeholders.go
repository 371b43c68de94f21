package fields

// IsPlaceholder reports whether a manifest only reserves a field for someone else to fill in. parent is the name of the enclosing field.
type IsPlaceholder func(parent, name string, value any) bool

// Filled is a placeholder that someone has filled in.
type Filled struct {
	in    map[string]any
	name  string
	value any
}

// Omit takes the placeholder out of its manifest, which leaves the field to its owner.
func (f Filled) Omit() { delete(f.in, f.name) }

// Keep puts the live value into the manifest, for a write that replaces the whole object.
func (f Filled) Keep() { f.in[f.name] = f.value }

// FindFilled returns the placeholders of want whose live values are not ours.
func FindFilled(want, got map[string]any, m Managers, is IsPlaceholder) []Filled {
	return findFilled("", want, got, m, is)
}

func findFilled(parent string, want, got any, m Managers, is IsPlaceholder) (filled []Filled) {
	if m.isAtomic() {
		return nil // no part of it can be left to another
	}
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			live, managers := fields[name], m.field(name)
			switch isFilled := !isEmpty(live) && !equalScalars(live, value); {
			case !isFilled:
			case !is(parent, name, value):
				filled = append(filled, findFilled(name, value, live, managers, is)...)
			case managers.Ours == nil:
				filled = append(filled, Filled{want, name, live})
			}
		}
	case []any:
		elements, _ := got.([]any)
		list := m.list()
		if list.isAtomic() {
			return nil
		}
		for i, wanted := range list.counterparts(want, elements) {
			filled = append(filled, findFilled(parent, wanted, elements[i], list.element(elements[i]), is)...)
		}
	}
	return filled
}
