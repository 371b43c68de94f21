package traitpatch

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"cuelang.org/go/cue"
)

// conflictError says that a patch and its base disagree.
type conflictError struct {
	path    string
	problem string
}

func (e *conflictError) Error() string { return located(e.path, e.problem) }

func conflict(base, patch *Node) *conflictError {
	return &conflictError{problem: fmt.Sprintf("is %s and cannot also be %s", base.summary(), patch.summary())}
}

// merge unifies two nodes. d holds the key in force, and the strategy of this very field.
func merge(base, patch *Node, d directives) (*Node, *conflictError) {
	base, patch = base.expanded(), patch.expanded()
	switch {
	case patch.kind == kindList && d.strategy == strategyReplace,
		patch.kind != kindList && d.strategy == strategyRetainKeys:
		return patch, nil
	case base.kind == kindUnsettled || patch.kind == kindUnsettled:
		return mergeInCUE(base, patch)
	case base.kind != patch.kind:
		return nil, conflict(base, patch)
	case base.kind == kindObject:
		return mergeObjects(base, patch, d.key)
	case base.kind == kindList:
		return mergeLists(base, patch, d)
	case base.text == patch.text, base.kind == kindScalar && sameFloat(base.text, patch.text):
		return base, nil
	}
	return nil, conflict(base, patch)
}

// sameFloat is true of 1.5 and 1.50, but as in CUE not of 1 and 1.0.
func sameFloat(a, b string) bool {
	x, okX := new(big.Rat).SetString(a)
	y, okY := new(big.Rat).SetString(b)
	areFloats := strings.ContainsAny(a, ".eE") && strings.ContainsAny(b, ".eE")
	return areFloats && okX && okY && x.Cmp(y) == 0
}

func mergeInCUE(base, patch *Node) (*Node, *conflictError) {
	unsettled, other := base, patch
	if base.kind != kindUnsettled {
		unsettled, other = patch, base
	}
	v := other.unifyWith(unsettled.value, syntaxBuilder{openLists: other == base})
	if v.Validate() == nil {
		return FromValue(v), nil
	}
	// A patch may add fields to a struct that came from a #Definition, also where that is a default.
	if preferred, ok := unsettled.value.Default(); ok && preferred.Kind() == cue.StructKind {
		if other == base {
			return merge(base, FromValue(preferred), directives{})
		}
		return merge(FromValue(preferred), patch, directives{})
	}
	return nil, conflict(base, patch)
}

func mergeObjects(base, patch *Node, key string) (*Node, *conflictError) {
	fields := slices.Clone(base.fields)
	position := make(map[string]int, len(fields))
	for i, f := range fields {
		position[f.name] = i
	}
	for _, p := range patch.fields {
		i, inBase := position[p.name]
		switch {
		case !inBase:
			fields = append(fields, p)
		case p.optional && fields[i].optional:
			fields[i].node = bothConstraints(fields[i].node, p.node)
		default:
			node, err := merge(fields[i].node, p.node, directives{key: cmp.Or(p.key, key), strategy: p.strategy})
			if err != nil {
				err.path = underField(p.name, err.path)
				return nil, err
			}
			fields[i] = field{name: p.name, node: node}
		}
	}
	return &Node{kind: kindObject, fields: fields}, nil
}

// bothConstraints joins two deferred nodes, either of which may be nil.
func bothConstraints(a, b *Node) *Node {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &Node{kind: kindDeferred, value: a.value.Unify(b.value)}
}

// summary describes the node in a few words, for an error.
func (n *Node) summary() string {
	switch n.kind {
	case kindString:
		return fmt.Sprintf("%.80q", n.text)
	case kindScalar:
		return n.text
	case kindObject:
		return "an object"
	case kindList:
		return "a list"
	}
	return fmt.Sprintf("%.80s", strings.Join(strings.Fields(fmt.Sprint(n.value)), " "))
}
