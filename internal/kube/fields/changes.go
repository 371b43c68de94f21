package fields

import "slices"

// Changes reports whether writing want would change got at or below a path. As with Drift, what the server or others
// have added does not count; unlike there, a field of ours that want no longer has does.
func Changes(path string, want, got map[string]any, history History) bool {
	var wanted, found any = want, got
	m, inLeaf := history.Managers, false
	for path != "" {
		s, rest, err := cutSegment(path, found)
		path = rest
		if err != nil {
			return false
		}
		wanted, found, inLeaf = s.into(wanted), s.into(found), inLeaf || m.Ours.isLeaf()
		if s.index < 0 {
			m = m.field(s.name)
		} else {
			m = m.list().element(found)
		}
	}
	c := comparison{History: history}
	c.value(wanted, found, m, inLeaf)
	return len(c.drifted) > 0 || !history.SameManifest && drops(wanted, found, m.Ours, inLeaf)
}

// drops reports whether got has something of ours that want has not.
func drops(want, got any, owned Owned, inLeaf bool) bool {
	if owned == nil && !inLeaf {
		return false
	}
	inLeaf = inLeaf || owned.isLeaf()
	switch got := got.(type) {
	case map[string]any:
		wanted, _ := want.(map[string]any)
		for name, value := range got {
			if drops(wanted[name], value, owned.field(name), inLeaf) {
				return true
			}
		}
		return false
	case []any:
		wanted, _ := want.([]any)
		return dropsElements(wanted, got, owned.listShape())
	default:
		return want == nil && got != nil
	}
}

func dropsElements(want, got []any, shape listShape) bool {
	if shape.isAtomic() {
		return len(want) < len(got) // inside its elements, defaults cannot be told from what was sent
	}
	matches := shape.pair(want, got)
	for j, element := range got {
		var wanted any
		if i := slices.Index(matches, j); i >= 0 {
			wanted = want[i]
		}
		if drops(wanted, element, shape.ownedOf(element), false) {
			return true
		}
	}
	return false
}
