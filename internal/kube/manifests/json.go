package manifests

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseJSON reads one value, or several in a row as jq prints them.
func parseJSON(f File, text string) ([]value, *Error) {
	var values []value
	decoder := json.NewDecoder(strings.NewReader(text))
	lines, counted := 0, 0
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			return nil, explainJSON(f, text, int(decoder.InputOffset()), err)
		}
		start := int(decoder.InputOffset()) - len(raw)
		lines, counted = lines+strings.Count(text[counted:start], "\n"), start
		node, err := newJSONTree(raw).next()
		if err != nil {
			return nil, f.after(text[:start]).errorf("invalid JSON: %v", err)
		}
		values = append(values, value{source: source{file: f.Name, offset: lines, node: node}, json: raw})
	}
}

// explainJSON reads the faulty value again, since the offsets of a decoder's errors skip white space.
func explainJSON(f File, text string, start int, err error) *Error {
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text[start:]), &json.RawMessage{}))
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return f.after(strings.TrimRight(text, "\n")).errorf("invalid JSON: the file ends in the middle of a value")
	}
	before, rest := text[:start+int(syntax.Offset)-1], text[start+int(syntax.Offset)-1:]
	problem := syntax.Error()
	switch {
	case strings.HasPrefix(rest, "/"), strings.HasPrefix(rest, "#"):
		problem = "JSON has no comments"
	case strings.HasSuffix(strings.TrimSpace(before), ",") && strings.IndexAny(rest, "]}") == 0:
		problem = "a comma may not follow the last element"
	}
	return f.after(before).errorf("invalid JSON: %s", problem)
}

// jsonTree gives valid JSON the same syntax tree as YAML has.
type jsonTree struct {
	decoder       *json.Decoder
	data          []byte
	line, counted int
}

func newJSONTree(data []byte) *jsonTree {
	t := &jsonTree{decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	t.decoder.UseNumber()
	return t
}

func (t *jsonTree) next() (*yaml.Node, error) {
	token, err := t.decoder.Token()
	if err != nil {
		return nil, err
	}
	end := int(t.decoder.InputOffset())
	t.line, t.counted = t.line+bytes.Count(t.data[t.counted:end], []byte("\n")), end
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: t.line, Value: fmt.Sprint(token)}
	switch token {
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
	case json.Delim('['):
		node.Kind = yaml.SequenceNode
	default:
		if _, isText := token.(string); isText {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node, nil
	}
	for t.decoder.More() {
		below, err := t.next()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, below)
	}
	_, err = t.decoder.Token()
	return node, err
}
