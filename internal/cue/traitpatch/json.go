package traitpatch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// FromJSON reads plain data. It keeps the digits of numbers, and sorts fields by name: that is the
// order in which vela-core shows data to a template that loops over it.
func FromJSON(data []byte) (*Node, error) {
	// This also bounds the depth of the recursion below.
	if !json.Valid(data) {
		return nil, fmt.Errorf("not valid JSON: %w", json.Unmarshal(data, new(json.RawMessage)))
	}
	r := jsonReader{rest: data}
	return r.node(), nil
}

// jsonReader walks JSON that is known to be valid. Every render passes through it, and
// json.Decoder's tokens cost several times as much.
type jsonReader struct{ rest []byte }

// peek skips space and separators, and returns the first byte of the next token.
func (r *jsonReader) peek() byte {
	for {
		switch c := r.rest[0]; c {
		case ' ', '\t', '\r', '\n', ',', ':':
			r.take(1)
		default:
			return c
		}
	}
}

func (r *jsonReader) take(n int) []byte {
	token := r.rest[:n]
	r.rest = r.rest[n:]
	return token
}

func (r *jsonReader) node() *Node {
	switch r.peek() {
	case '"':
		return &Node{kind: kindString, text: r.string()}
	case '{':
		n := &Node{kind: kindObject}
		for r.take(1); r.peek() != '}'; {
			name := r.string()
			n.fields = append(n.fields, field{name: name, node: r.node()})
		}
		r.take(1)
		slices.SortStableFunc(n.fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
		return n
	case '[':
		n := &Node{kind: kindList}
		for r.take(1); r.peek() != ']'; {
			n.items = append(n.items, r.node())
		}
		r.take(1)
		return n
	}
	end := bytes.IndexAny(r.rest, ",]} \t\r\n")
	if end < 0 {
		end = len(r.rest)
	}
	return &Node{kind: kindScalar, text: string(r.take(end))}
}

func (r *jsonReader) string() string {
	end, escaped := 1, false
	for ; r.rest[end] != '"'; end++ {
		if r.rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	token := r.take(end + 1)
	if !escaped && utf8.Valid(token) {
		return string(token[1:end])
	}
	var s string
	_ = json.Unmarshal(token, &s) // a valid string token always decodes
	return s
}

// IncompleteError says that a field has neither a value nor a default.
type IncompleteError struct {
	// Path is where the field is, such as spec.containers[0].image.
	Path string
	// Cause is CUE's own account.
	Cause error
}

func (e *IncompleteError) Error() string { return located(e.Path, "has no value") }

func (e *IncompleteError) Unwrap() error { return e.Cause }

// JSON writes the node with its defaults taken. Its error is an *IncompleteError.
func (n *Node) JSON() (json.RawMessage, error) {
	data, err := n.appendJSON(make([]byte, 0, 512))
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (n *Node) appendJSON(b []byte) ([]byte, *IncompleteError) {
	switch n.kind {
	case kindString:
		return appendString(b, n.text), nil
	case kindScalar:
		return append(b, n.text...), nil
	case kindObject:
		return n.appendObject(b)
	case kindList:
		return n.appendList(b)
	}
	data, err := n.value.MarshalJSON()
	if err != nil {
		return nil, &IncompleteError{Cause: err}
	}
	return append(b, data...), nil
}

func (n *Node) appendObject(b []byte) (_ []byte, err *IncompleteError) {
	b = append(b, '{')
	start := len(b)
	for _, f := range n.fields {
		if f.optional {
			continue
		}
		if len(b) > start {
			b = append(b, ',')
		}
		b, err = f.node.appendJSON(append(appendString(b, f.name), ':'))
		if err != nil {
			err.Path = underField(f.name, err.Path)
			return nil, err
		}
	}
	return append(b, '}'), nil
}

func (n *Node) appendList(b []byte) (_ []byte, err *IncompleteError) {
	b = append(b, '[')
	for i, item := range n.items {
		if i > 0 {
			b = append(b, ',')
		}
		b, err = item.appendJSON(b)
		if err != nil {
			err.Path = underIndex(i, err.Path)
			return nil, err
		}
	}
	return append(b, ']'), nil
}

func appendString(b []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(s) // a string always encodes
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}

func underField(name, path string) string {
	if path == "" || path[0] == '[' {
		return name + path
	}
	return name + "." + path
}

func underIndex(i int, path string) string {
	return underField("["+strconv.Itoa(i)+"]", path)
}

func located(path, message string) string {
	if path == "" {
		return message
	}
	return path + ": " + message
}
