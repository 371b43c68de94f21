package traitpatch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

func mergeLists(base, patch *Node, d directives) (*Node, *conflictError) {
	if d.key == "" {
		return mergeByPosition(base, patch, d.key)
	}
	if len(patch.items) == 0 && patch.rest == nil {
		return base, nil
	}
	aligned, ok := alignByKey(base.items, patch.items, strings.Split(d.key, ","))
	if !ok {
		return mergeByPosition(base, patch, d.key)
	}
	if d.strategy == strategyRetainKeys {
		base = withoutMatched(base, aligned)
	}
	return mergeByPosition(base, &Node{kind: kindList, items: aligned, open: true}, d.key)
}

// mergeByPosition takes the base as open. A nil item on either side leaves the other as it is.
func mergeByPosition(base, patch *Node, key string) (*Node, *conflictError) {
	if len(patch.items) < len(base.items) && !patch.open {
		return nil, &conflictError{problem: fmt.Sprintf(
			`has %d elements and the patch only %d; end the patch's list in "..." or give it a +patchKey`,
			len(base.items), len(patch.items))}
	}
	merged := &Node{kind: kindList, items: make([]*Node, max(len(base.items), len(patch.items))), open: patch.open}
	if patch.open {
		merged.rest = bothConstraints(base.rest, patch.rest)
	}
	for i := range merged.items {
		var err *conflictError
		switch b, p := base.item(i), patch.item(i); {
		case b == nil:
			merged.items[i] = p
		case p == nil:
			merged.items[i] = b
		default:
			merged.items[i], err = merge(b, p, directives{key: key})
			if err != nil {
				err.path = underIndex(i, err.path)
				return nil, err
			}
		}
	}
	return merged, nil
}

func (n *Node) item(i int) *Node {
	if i < len(n.items) {
		return n.items[i]
	}
	return n.rest
}

func withoutMatched(base *Node, aligned []*Node) *Node {
	cleared := *base
	cleared.items = slices.Clone(base.items)
	for i := range cleared.items {
		if aligned[i] != nil {
			cleared.items[i] = nil
		}
	}
	return &cleared
}

// identity is the value of an element's key. It is zero for an element that has none of the keys.
type identity struct {
	key  string
	kind kind
	text string
}

// identify fails if a key's value is not a plain literal.
func identify(items []*Node, keys []string) ([]identity, bool) {
	ids := make([]identity, len(items))
	for _, key := range keys {
		path := strings.Split(key, ".")
		for i, item := range items {
			value := item.lookup(path...)
			if value == nil || ids[i] != (identity{}) {
				continue
			}
			if !value.isLiteral() {
				return nil, false
			}
			ids[i] = identity{key: key, kind: value.kind, text: value.text}
		}
	}
	return ids, true
}

// alignByKey puts each patch element at the index of the base element that it matches, nil where
// none does, and the others after them. It fails where the merge must go by position.
func alignByKey(base, patch []*Node, keys []string) ([]*Node, bool) {
	baseIDs, baseOK := identify(base, keys)
	patchIDs, patchOK := identify(patch, keys)
	unmatched := make(map[identity]int, len(patch))
	for i, id := range patchIDs {
		if id != (identity{}) {
			unmatched[id] = i // the last of several wins
		}
	}
	if !baseOK || !patchOK || len(unmatched) == 0 {
		return nil, false
	}
	aligned := make([]*Node, len(base), len(base)+len(patch))
	for i, id := range baseIDs {
		if match, ok := unmatched[id]; ok {
			aligned[i] = patch[match]
			delete(unmatched, id)
		}
	}
	for i, id := range patchIDs {
		last, isNew := unmatched[id]
		isLastOfNewKey := isNew && last == i
		isNewWithoutKey := id == (identity{}) && !slices.ContainsFunc(base, patch[i].sameData)
		if isLastOfNewKey || isNewWithoutKey {
			aligned = append(aligned, patch[i])
		}
	}
	return aligned, true
}

func (n *Node) sameData(other *Node) bool {
	a, errA := n.JSON()
	b, errB := other.JSON()
	return errA == nil && errB == nil && bytes.Equal(a, b)
}
