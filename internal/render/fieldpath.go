package render

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// pathSegment matches one step of a field path: name, .name, [0] or [a.b/c].
var pathSegment = regexp.MustCompile(`^(?:\.?([^.\[\]]+)|\[([^\[\]]+)\])`)

// setPath sets a field such as spec.targets[0].ref, making the objects and lists on the way.
func setPath(obj map[string]any, path string, value any) error {
	_, err := withValueAt(obj, path, value)
	return err
}

func withValueAt(parent any, path string, value any) (_ any, err error) {
	if path == "" {
		return value, nil
	}
	match := pathSegment.FindStringSubmatch(path)
	if match == nil {
		return nil, fmt.Errorf("cannot read %q as a path", path)
	}
	rest := path[len(match[0]):]
	if index, err := strconv.ParseUint(match[2], 10, 31); err == nil {
		return withItemAt(parent, int(index), rest, value)
	}
	name := match[1] + strings.Trim(match[2], `'"`)
	fields, ok := parent.(map[string]any)
	if parent == nil {
		fields = map[string]any{}
	} else if !ok {
		return nil, fmt.Errorf("what should hold %q is not an object", name)
	}
	fields[name], err = withValueAt(fields[name], rest, value)
	return fields, err
}

func withItemAt(parent any, index int, path string, value any) (_ any, err error) {
	items, ok := parent.([]any)
	switch {
	case !ok && parent != nil:
		return nil, errors.New("what it indexes is not a list")
	case index > len(items):
		return nil, fmt.Errorf("index %d is past the end of a list of %d", index, len(items))
	case index == len(items):
		items = append(items, nil)
	}
	items[index], err = withValueAt(items[index], path, value)
	return items, err
}
