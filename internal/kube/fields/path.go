package fields

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// pathSegment matches one step of a field path: name, .name, [0] or [a.b/c].
var pathSegment = regexp.MustCompile(`^(?:\.?([^.\[\]]+)|\.?\[([^\[\]]+)\])`)

// segment is a name, or an index if that is not negative.
type segment struct {
	name  string
	index int
}

// cutSegment reads digits as an index if they are in brackets, or if parent is a list.
func cutSegment(path string, parent any) (s segment, rest string, err error) {
	match := pathSegment.FindStringSubmatch(path)
	if match == nil {
		return s, "", fmt.Errorf("cannot read %q as a path", path)
	}
	s = segment{name: match[1] + strings.Trim(match[2], `'"`), index: -1}
	digits := match[2]
	if _, isList := parent.([]any); isList {
		digits += match[1]
	}
	if index, err := strconv.ParseUint(digits, 10, 31); err == nil {
		s.index = int(index)
	}
	return s, path[len(match[0]):], nil
}

// Root returns the first name of a path.
func Root(path string) string {
	s, _, _ := cutSegment(path, nil) // a path that cannot be read has none
	return s.name
}

// GetPath returns the value at a path such as spec.targets[0].ref.
func GetPath(obj map[string]any, path string) (value any, found bool) {
	for value, found = obj, path != ""; path != "" && found; {
		s, rest, err := cutSegment(path, value)
		path = rest
		if err != nil {
			return nil, false
		}
		if items, isList := value.([]any); isList && s.index >= 0 && s.index < len(items) {
			value = items[s.index]
		} else {
			fields, _ := value.(map[string]any)
			value, found = fields[s.name]
		}
	}
	return value, found
}

// SetPath sets the value at a path, making the objects and lists on the way.
func SetPath(obj map[string]any, path string, value any) error {
	if path == "" {
		return errors.New("the path is empty")
	}
	_, err := withValueAt(obj, path, value)
	return err
}

// CheckPath fails if a path cannot be read.
func CheckPath(path string) (err error) {
	for rest := path; err == nil; {
		_, rest, err = cutSegment(rest, nil)
		if err == nil && rest == "" {
			return nil
		}
	}
	return fmt.Errorf("cannot read %q as a path", path)
}

// RemovePath deletes the field at a path. An element of a list stays, since the others would change places.
func RemovePath(obj map[string]any, path string) {
	for parent := any(obj); ; {
		s, rest, err := cutSegment(path, parent)
		if fields, _ := parent.(map[string]any); err == nil && rest == "" {
			delete(fields, s.name)
		}
		parent, path = s.into(parent), rest
		if rest == "" {
			return
		}
	}
}

func (s segment) into(parent any) any {
	if items, isList := parent.([]any); isList && s.index >= 0 && s.index < len(items) {
		return items[s.index]
	}
	fields, _ := parent.(map[string]any)
	return fields[s.name]
}

// GetJSON is GetPath for an encoded object.
func GetJSON(object json.RawMessage, path string) (json.RawMessage, bool) {
	fields, err := decodeObject(object)
	value, found := GetPath(fields, path)
	if err != nil || !found {
		return nil, false
	}
	encoded, err := json.Marshal(value)
	return encoded, err == nil
}

// SetJSON is SetPath for an encoded object. Numbers stay as they are written.
func SetJSON(object json.RawMessage, path string, value json.RawMessage) (json.RawMessage, error) {
	fields, err := decodeObject(object)
	if err == nil {
		err = SetPath(fields, path, value)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

func decodeObject(object json.RawMessage) (fields map[string]any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	err = decoder.Decode(&fields)
	if fields == nil {
		fields = map[string]any{}
	}
	return fields, err
}

func withValueAt(parent any, path string, value any) (any, error) {
	if path == "" {
		return value, nil
	}
	s, rest, err := cutSegment(path, parent)
	if err != nil {
		return nil, err
	}
	if s.index >= 0 {
		return withItemAt(parent, s.index, rest, value)
	}
	fields, ok := parent.(map[string]any)
	if parent == nil {
		fields = map[string]any{}
	} else if !ok {
		return nil, fmt.Errorf("what should hold %q is not an object", s.name)
	}
	child, err := withValueAt(fields[s.name], rest, value)
	if err == nil {
		fields[s.name] = child
	}
	return fields, err
}

func withItemAt(parent any, index int, path string, value any) (any, error) {
	items, ok := parent.([]any)
	switch {
	case !ok && parent != nil:
		return nil, errors.New("what it indexes is not a list")
	case index > len(items):
		return nil, fmt.Errorf("index %d is past the end of a list of %d", index, len(items))
	case index == len(items):
		items = append(items, nil)
	}
	child, err := withValueAt(items[index], path, value)
	if err == nil {
		items[index] = child
	}
	return items, err
}
