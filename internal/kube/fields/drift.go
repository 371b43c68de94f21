package fields

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// History is what a live object tells of how it came to be.
type History struct {
	// Owned is what our field managers hold. Whoever changes or removes a field takes it from them.
	Owned Owned
	// SameManifest is true when the wanted manifest is the one that was last written. A field that
	// differs but is still ours was then changed by the server itself, in normalising or in admission.
	SameManifest bool
	// AppliedOnly is true when all of Owned comes from server-side apply, and so lists exactly what was sent.
	AppliedOnly bool
}

// Drift returns the sorted paths at which got is not what writing want would make it.
// Fields that want does not mention never count, and neither does status.
func Drift(want, got map[string]any, history History) []string {
	c := comparison{History: history}
	for name, value := range want {
		if name != "status" {
			c.path = append(c.path[:0], name)
			c.value(value, got[name], history.Owned.field(name), false)
		}
	}
	slices.Sort(c.drifted)
	return c.drifted
}

type comparison struct {
	History

	path    []string
	drifted []string
}

// value compares one field. inLeaf says that an enclosing field is owned whole.
func (c *comparison) value(want, got any, owned Owned, inLeaf bool) {
	switch want := want.(type) {
	case nil:
	case map[string]any:
		c.object(want, got, owned, inLeaf)
	case []any:
		c.list(want, got, owned, inLeaf)
	default:
		if !c.scalarMatches(want, got, owned, inLeaf) {
			c.report()
		}
	}
}

// object always descends, even into a field that managedFields shows as a leaf. A map that has lost all of its owned keys looks
// like a leaf too.
func (c *comparison) object(want map[string]any, got any, owned Owned, inLeaf bool) {
	gotFields, _ := got.(map[string]any)
	for name, value := range want {
		c.descend("."+name, value, gotFields[name], owned.field(name), inLeaf || owned.isLeaf())
	}
}

func (c *comparison) list(want []any, got any, owned Owned, inLeaf bool) {
	if len(want) == 0 || (c.SameManifest && c.AppliedOnly && owned.isLeaf()) {
		return
	}
	gotElements, _ := got.([]any)
	shape := owned.listShape()
	if shape.isAtomic() {
		if len(want) != len(gotElements) {
			c.report()
			return
		}
		for i, element := range want {
			c.descend(fmt.Sprintf("[%d]", i), element, gotElements[i], nil, inLeaf || owned.isLeaf())
		}
		return
	}
	for i, match := range shape.pair(want, gotElements) {
		step := shape.describe(want[i], i)
		switch {
		case match >= 0:
			ours := shape.ownedOf(gotElements[match])
			if ours == nil {
				ours = shape.ownedOf(want[i]) // an element is recorded under a blank key, which the server then defaults
			}
			c.descend(step, want[i], gotElements[match], ours, false)
		case !c.SameManifest || shape.ownedOf(want[i]) == nil:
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

func (c *comparison) descend(step string, want, got any, owned Owned, inLeaf bool) {
	c.path = append(c.path, step)
	c.value(want, got, owned, inLeaf)
	c.path = c.path[:len(c.path)-1]
}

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
