// Package traitpatch applies a trait's patch to a rendered object.
//
// Patching is CUE unification, steered by comment directives. An object is held as a tree of Go
// nodes, so that the usual case, plain data meeting plain data, needs no CUE evaluation. Whatever is
// not plain data, such as a default that a later trait may override, stays a cue.Value in a leaf.
package traitpatch

import (
	"cuelang.org/go/cue"
)

type kind uint8

const (
	// kindString and kindScalar are literals. A scalar is a number, a boolean or null.
	kindString kind = iota
	kindScalar
	kindObject
	kindList
	// kindUnsettled is a type, a bound, a disjunction or an incomplete value.
	kindUnsettled
	// kindDeferred is a constraint that is only read once a value meets it, since it may be recursive.
	kindDeferred
)

// Node is an object, a patch, or a part of either. It is immutable.
type Node struct {
	kind   kind
	text   string // a string's content, or a scalar's JSON
	fields []field
	items  []*Node
	open   bool  // the list ends in "..."
	rest   *Node // the T of "...T", if any
	value  cue.Value
}

type field struct {
	name     string
	node     *Node
	optional bool
	directives
}

// FromValue reads an object, with its defaults and constraints.
func FromValue(v cue.Value) *Node {
	return read(v, false)
}

func read(v cue.Value, withDirectives bool) *Node {
	switch v.Kind() {
	case cue.StringKind:
		if s, err := v.String(); err == nil {
			return &Node{kind: kindString, text: s}
		}
	case cue.NullKind, cue.BoolKind, cue.IntKind, cue.FloatKind:
		if text, err := v.MarshalJSON(); err == nil {
			return &Node{kind: kindScalar, text: string(text)}
		}
	case cue.StructKind:
		if fields, err := v.Fields(cue.Optional(true)); err == nil {
			return readObject(fields, withDirectives)
		}
	case cue.ListKind:
		if items, err := v.List(); err == nil {
			return readList(v, &items, withDirectives)
		}
	}
	return &Node{kind: kindUnsettled, value: v}
}

func readObject(fields *cue.Iterator, withDirectives bool) *Node {
	n := &Node{kind: kindObject}
	for fields.Next() {
		v := fields.Value()
		f := field{name: fields.Selector().Unquoted(), optional: fields.IsOptional()}
		if f.optional {
			f.node = &Node{kind: kindDeferred, value: v}
		} else {
			f.node = read(v, withDirectives)
			if withDirectives {
				f.directives = readDirectives(v)
			}
		}
		n.fields = append(n.fields, f)
	}
	return n
}

func readList(v cue.Value, items *cue.Iterator, withDirectives bool) *Node {
	n := &Node{kind: kindList}
	for items.Next() {
		n.items = append(n.items, read(items.Value(), withDirectives))
	}
	n.open = v.Allows(cue.AnyIndex)
	if n.open {
		if rest := v.LookupPath(cue.MakePath(cue.AnyIndex)); rest.Exists() && rest.IncompleteKind() != cue.TopKind {
			n.rest = &Node{kind: kindDeferred, value: rest}
		}
	}
	return n
}

func (n *Node) expanded() *Node {
	if n.kind == kindDeferred {
		return FromValue(n.value)
	}
	return n
}

func (n *Node) isLiteral() bool {
	return n.kind == kindString || n.kind == kindScalar
}

// lookup follows a path of regular fields. It returns nil if there is none.
func (n *Node) lookup(path ...string) *Node {
	if len(path) == 0 {
		return n
	}
	for _, f := range n.fields {
		if f.name == path[0] && !f.optional {
			return f.node.lookup(path[1:]...)
		}
	}
	return nil
}
