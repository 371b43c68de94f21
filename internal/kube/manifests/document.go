// Package manifests reads Kubernetes objects from files as people save them.
//
// A value is what kubectl would send for the same text. Where kubectl would guess, or silently drop
// something, this package fails and names the line. Every document remembers where its fields stand.
package manifests

import (
	"fmt"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Position is a place in a file. Line is 0 where the whole file is meant.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Error is a problem at a place in a file.
type Error struct {
	Position
	Problem string
}

func (e *Error) Error() string { return e.String() + ": " + e.Problem }

func (p Position) errorf(format string, args ...any) *Error {
	return &Error{Position: p, Problem: fmt.Sprintf(format, args...)}
}

// Document is one object of a file.
type Document struct {
	APIVersion, Kind string
	// Object holds numbers as the API server does: whole ones as int64, the rest as float64.
	Object map[string]any

	source
}

// source is the syntax behind a value. The lines of its nodes count from the line after offset.
type source struct {
	file   string
	offset int
	node   *yaml.Node
}

func (s source) position(node *yaml.Node) Position {
	return Position{File: s.file, Line: s.offset + node.Line}
}

// At returns where a field such as spec.components[0].name stands. For a field that is absent, that is
// the nearest one above it. The empty path stands for the document.
func (d *Document) At(path string) Position {
	label, _ := d.find(path)
	return d.position(label)
}

// AtLine returns where a line of a multi-line string stands, counting from 1. If the string's lines are
// not the file's, as in JSON, it returns the position of the field and false.
func (d *Document) AtLine(path string, line int) (Position, bool) {
	label, value := d.find(path)
	if value.Style&yaml.LiteralStyle == 0 {
		return d.position(label), false
	}
	position := d.position(value)
	position.Line += line
	return position, true
}

// pathStep matches one step of a path: name, "quoted.name" or [0].
var pathStep = regexp.MustCompile(`\[(\d+)\]|("(?:[^"\\]|\\.)*")|[^.\[\]"]+`)

// Step is a field of an object or, if Index is not negative, an element of a list.
type Step struct {
	Field string
	Index int
}

// SplitPath reads a path such as ports[0].name or labels."example.com/tier".
func SplitPath(path string) []Step {
	var steps []Step
	for _, match := range pathStep.FindAllStringSubmatch(path, -1) {
		step := Step{Field: match[0], Index: -1}
		if index, err := strconv.Atoi(match[1]); err == nil {
			step = Step{Index: index}
		} else if name, err := strconv.Unquote(match[2]); err == nil {
			step.Field = name
		}
		steps = append(steps, step)
	}
	return steps
}

func (s source) find(path string) (label, value *yaml.Node) {
	label, value = s.node, s.node
	for _, step := range SplitPath(path) {
		nextLabel, next := child(value, step)
		if next == nil {
			break
		}
		label, value = nextLabel, next
	}
	return label, resolve(value)
}

// child looks through aliases and merges. They form no cycle, or the document would not have been read.
func child(node *yaml.Node, step Step) (label, value *yaml.Node) {
	node = resolve(node)
	if step.Index >= 0 {
		if node.Kind == yaml.SequenceNode && step.Index < len(node.Content) {
			return node.Content[step.Index], node.Content[step.Index]
		}
		return nil, nil
	}
	if node.Kind != yaml.MappingNode {
		return nil, nil
	}
	var merged []*yaml.Node
	for i := 0; i+1 < len(node.Content); i += 2 {
		switch key, value := node.Content[i], node.Content[i+1]; {
		case isMerge(key) && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case isMerge(key):
			merged = append(merged, value)
		case key.Value == step.Field:
			return key, value
		}
	}
	for _, other := range merged {
		label, value = child(other, step)
		if value != nil {
			break
		}
	}
	return label, value
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode && node.Alias != nil {
		return node.Alias
	}
	return node
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }
