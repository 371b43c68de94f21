// Package fields compares and merges users' objects.
//
// Which lists are keyed and which fields are atomic comes from the object's managed fields, which the API server has
// computed from its schema.
// Objects are JSON trees as k8s.io/apimachinery/pkg/util/json decodes them.
package fields

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
)

// Owned is a tree of managed fields in the FieldsV1 notation. Nil owns nothing; empty owns a leaf.
type Owned map[string]Owned

// ParseOwned returns the union of FieldsV1 documents.
func ParseOwned(documents ...[]byte) (Owned, error) {
	var union Owned
	for _, document := range documents {
		var owned Owned
		if err := json.Unmarshal(document, &owned); err != nil {
			return nil, fmt.Errorf("reading managed fields: %w", err)
		}
		union = union.merge(owned)
	}
	return union, nil
}

// Has reports whether the field at path is owned, in whole or in part.
func (o Owned) Has(path ...string) bool {
	for _, name := range path {
		o = o.field(name)
	}
	return o != nil
}

func (o Owned) merge(other Owned) Owned {
	if o == nil {
		return other
	}
	for step, below := range other {
		o[step] = o[step].merge(below)
	}
	return o
}

func (o Owned) field(name string) Owned { return o["f:"+name] }

func (o Owned) isLeaf() bool { return o != nil && len(o) == 0 }

// listShape says how the elements of a list are told apart, and which of them are owned.
type listShape struct {
	// keys are the identifying fields of a keyed list.
	keys []string
	// isSet is true when the elements identify themselves.
	isSet    bool
	elements []ownedElement
}

type ownedElement struct {
	identity any
	owned    Owned
}

func (o Owned) listShape() listShape {
	var shape listShape
	for _, step := range slices.Sorted(maps.Keys(o)) {
		prefix, text, _ := strings.Cut(step, ":")
		var identity any
		if (prefix != "k" && prefix != "v") || json.Unmarshal([]byte(text), &identity) != nil {
			continue
		}
		shape.elements = append(shape.elements, ownedElement{identity, o[step]})
		if key, keyed := identity.(map[string]any); !keyed || prefix == "v" {
			shape.isSet = true
		} else if len(key) > len(shape.keys) {
			shape.keys = slices.Sorted(maps.Keys(key))
		}
	}
	return shape
}

// isAtomic reports whether the list can only be compared as a whole.
func (s listShape) isAtomic() bool { return len(s.elements) == 0 }

// same reports whether two elements have one identity. A key that partial leaves to a default agrees with any value.
func (s listShape) same(partial, full any) bool {
	if s.isSet {
		return equalScalars(partial, full)
	}
	partialFields, _ := partial.(map[string]any)
	fullFields, isMap := full.(map[string]any)
	return isMap && !slices.ContainsFunc(s.keys, func(key string) bool {
		value, set := partialFields[key]
		return set && value != nil && value != "" && !equalScalars(value, fullFields[key])
	})
}

func (s listShape) ownedOf(element any) Owned {
	for _, candidate := range s.elements {
		if s.same(element, candidate.identity) {
			return candidate.owned
		}
	}
	return nil
}

// pair finds for each wanted element the index of the live element with the same key, or -1. Repeated keys pair up in order.
func (s listShape) pair(want, got []any) []int {
	matches, taken := make([]int, len(want)), make([]bool, len(got))
	for i, element := range want {
		matches[i] = -1
		for j, candidate := range got {
			if !taken[j] && s.same(element, candidate) {
				matches[i], taken[j] = j, true
				break
			}
		}
	}
	return matches
}

// equalScalars compares JSON scalars; 1 and 1.0 are one number. Maps and lists are never equal.
func equalScalars(a, b any) bool {
	switch a := a.(type) {
	case map[string]any, []any:
		return false
	case int64:
		if b, isFloat := b.(float64); isFloat {
			return float64(a) == b
		}
	case float64:
		if b, isInt := b.(int64); isInt {
			return a == float64(b)
		}
	}
	return a == b
}
