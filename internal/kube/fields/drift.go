package fields

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// History is what a live object tells of how it came to be.
type History struct {
	Managers
	// SameManifest is true when the wanted manifest is the one that was last written. A field that
	// differs but is still ours was then changed by the server itself, in normalising or in admission.
	SameManifest bool
	// AppliedOnly is true when all of Ours comes from server-side apply, and so lists exactly what was sent.
	AppliedOnly bool
	// MergesMaps is true while the object is as vela-core or Mizzen 0.1 wrote it. They leave the keys which others add to a map, atomic or not.
	MergesMaps bool
}

// Drift returns the sorted paths at which got is not what writing want would make it.
// Fields that want does not mention never count, and neither does status.
func Drift(want, got map[string]any, history History) []string {
	return compare(want, got, history).drifted
}

// PossibleDrift returns the fields that only another manager holds, and whose difference may be an edit or the server's own doing.
// Those are atomic fields with more in them than want has, as a selector with another key, and quantities in another spelling.
func PossibleDrift(want, got map[string]any, history History) []string {
	if history.Others == nil {
		return nil
	}
	return compare(want, got, history).doubtful
}

func compare(want, got map[string]any, history History) comparison {
	c := comparison{History: history}
	for name, value := range want {
		if name != "status" {
			c.path = append(c.path[:0], name)
			c.value(value, got[name], history.field(name), false)
		}
	}
	slices.Sort(c.drifted)
	slices.Sort(c.doubtful)
	return c
}

type comparison struct {
	History

	path, drifted, doubtful []string
}

// value compares one field. inLeaf says that an enclosing field is owned whole.
func (c *comparison) value(want, got any, m Managers, inLeaf bool) {
	before := len(c.drifted)
	switch want := want.(type) {
	case nil:
		return
	case map[string]any:
		c.object(want, got, m, inLeaf)
	case []any:
		c.list(want, got, m, inLeaf)
	default:
		switch {
		case c.scalarMatches(want, got, m.Ours, inLeaf):
		case m.Others != nil && equalQuantities(want, got):
			c.doubt()
		default:
			c.report()
		}
		return
	}
	if len(c.drifted) == before && m.Ours == nil && m.isAtomic() && hasMore(want, got, c.MergesMaps) {
		c.doubt()
	}
}

// hasMore reports whether got has a field or an element that want lacks. With mergesMaps, only what is in a list of want counts.
func hasMore(want, got any, mergesMaps bool) bool {
	if want == nil && mergesMaps {
		return false
	}
	switch got := got.(type) {
	case map[string]any:
		wanted, _ := want.(map[string]any)
		for name, value := range got {
			if hasMore(wanted[name], value, mergesMaps) {
				return true
			}
		}
		return false
	case []any:
		wanted, _ := want.([]any)
		for i, element := range got {
			if i >= len(wanted) || hasMore(wanted[i], element, false) {
				return true
			}
		}
		return false
	default:
		return want == nil && got != nil
	}
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	default:
		return value == nil
	}
}

// object always descends, even into a field that managedFields shows as a leaf. A map that has lost all of its owned keys looks
// like a leaf too.
func (c *comparison) object(want map[string]any, got any, m Managers, inLeaf bool) {
	gotFields, _ := got.(map[string]any)
	for name, value := range want {
		c.descend("."+name, value, gotFields[name], m.field(name), inLeaf || m.Ours.isLeaf())
		object, isObject := value.(map[string]any)
		lacksEmptyObject := isObject && len(object) == 0 && gotFields[name] == nil && m.Ours.field(name) == nil
		if lacksEmptyObject && !inLeaf {
			c.emptyObject(name, want, gotFields, m)
		}
	}
}

// emptyObject judges one that the live object lacks and that is not ours. It may mean something, as emptyDir does, or be a map
// that the server omits. Only an apply records that it was sent. Otherwise the sign is another's object in its place.
func (c *comparison) emptyObject(name string, want, got map[string]any, parent Managers) {
	c.path = append(c.path, "."+name)
	defer func() { c.path = c.path[:len(c.path)-1] }()
	wasApplied := c.SameManifest && c.AppliedOnly && len(parent.Ours) > 0
	if wasApplied {
		c.report()
		return
	}
	for other, value := range got {
		_, isObject := value.(map[string]any)
		isAnothers := want[other] == nil && parent.Others.field(other) != nil
		if isObject && isAnothers {
			c.doubt()
			return
		}
	}
}

func (c *comparison) list(want []any, got any, m Managers, inLeaf bool) {
	if len(want) == 0 || (c.SameManifest && c.AppliedOnly && m.Ours != nil && m.isAtomic()) {
		return
	}
	gotElements, _ := got.([]any)
	list := m.list()
	if list.isAtomic() {
		if len(want) != len(gotElements) {
			c.report()
			return
		}
		for i, element := range want {
			c.descend(fmt.Sprintf("[%d]", i), element, gotElements[i], Managers{}, inLeaf || m.Ours.isLeaf())
		}
		return
	}
	for i, match := range list.pair(want, gotElements) {
		step := list.describe(want[i], i)
		switch {
		case match >= 0:
			element := list.element(gotElements[match])
			if element.Ours == nil {
				element.Ours = list.ours.ownedOf(want[i]) // an element is recorded under a blank key, which the server then defaults
			}
			c.descend(step, want[i], gotElements[match], element, false)
		case !c.SameManifest || list.ours.ownedOf(want[i]) == nil:
			c.drifted = append(c.drifted, strings.Join(c.path, "")+step)
		}
	}
}

func (c *comparison) scalarMatches(want, got any, owned Owned, inLeaf bool) bool {
	switch {
	case equalScalars(want, got), c.SameManifest && owned != nil:
		return true
	case c.SameManifest && inLeaf && isZero(want):
		return true // the server has filled in its default
	case got == nil:
		// The server omits most zero values. Only an apply records that one was sent, and so shows its removal.
		return isZero(want) && (inLeaf || !c.SameManifest || !c.AppliedOnly)
	default:
		return (inLeaf || owned != nil) && equalQuantities(want, got)
	}
}

func (c *comparison) descend(step string, want, got any, m Managers, inLeaf bool) {
	c.path = append(c.path, step)
	c.value(want, got, m, inLeaf)
	c.path = c.path[:len(c.path)-1]
}

func (c *comparison) doubt() { c.doubtful = append(c.doubtful, strings.Join(c.path, "")) }

func (c *comparison) report() { c.drifted = append(c.drifted, strings.Join(c.path, "")) }

// describe names an element in a path: by its name if that is its key, and otherwise by position.
func (s listShape) describe(element any, index int) string {
	if slices.Contains(s.keys, "name") {
		return "[" + nameOf(element) + "]"
	}
	return fmt.Sprintf("[%d]", index)
}

func isZero(scalar any) bool {
	return scalar == false || scalar == "" || equalScalars(scalar, int64(0))
}

// equalQuantities reports whether got is the server's spelling of the quantity want.
func equalQuantities(want, got any) bool {
	text := fmt.Sprint(want)
	// A quantity with a long exponent takes unbounded time to parse.
	if i := strings.IndexAny(text, "eE"); len(text) > 32 || (i >= 0 && len(text)-i > 4) {
		return false
	}
	quantity, err := resource.ParseQuantity(text)
	return err == nil && got == quantity.String()
}
