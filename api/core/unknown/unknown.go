// Package unknown keeps the fields that a newer CRD has and Mizzen's types lack. An object with one is then neither taken for
// an object without it, nor copied without it.
package unknown

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	kjson "sigs.k8s.io/json"
)

// Fields holds the JSON of each such field by its path, such as components[0].target. It is nil if there is none.
type Fields map[string]string

// Paths returns the paths in order.
func (f Fields) Paths() []string { return slices.Sorted(maps.Keys(f)) }

// ignored matches an object's metadata, and the fields of old CRDs that vela-core has stopped reading too.
var ignored = regexp.MustCompile(`^(metadata\..*|rolloutPlan|skipRevisionAffect|schematic\.(helm|kube))$`)

// Unmarshal decodes data, and returns the fields for which into has no place.
func Unmarshal[T any](data []byte, into *T) (Fields, error) {
	faults, err := kjson.UnmarshalStrict(data, into, kjson.DisallowUnknownFields)
	if err != nil || len(faults) == 0 {
		return nil, err
	}
	var whole any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &whole); err != nil {
		return nil, err
	}
	found, err := collect(whole, faults, nil)
	// The decoder stops reporting at a hundred, so it is asked again without those.
	for err == nil && len(faults) == maxFaults {
		rest, marshalErr := json.Marshal(whole)
		if marshalErr != nil || bytes.Equal(rest, data) {
			return found, marshalErr
		}
		data = rest
		faults, err = kjson.UnmarshalStrict(data, new(T), kjson.DisallowUnknownFields)
		if err == nil {
			found, err = collect(whole, faults, found)
		}
	}
	return found, err
}

const maxFaults = 100

// collect adds to found the fields that faults name, and takes them out of whole.
func collect(whole any, faults []error, found Fields) (Fields, error) {
	for _, fault := range faults {
		field, is := errors.AsType[kjson.FieldError](fault)
		if !is {
			continue
		}
		holder, name := locate(whole, field.FieldPath())
		value, isThere := holder[name]
		delete(holder, name)
		if isThere && isBlank(value) || ignored.MatchString(field.FieldPath()) {
			continue
		}
		text, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		if found == nil {
			found = Fields{}
		}
		found[field.FieldPath()] = string(text)
	}
	return found, nil
}

// isBlank reports whether a value is what a program in Go writes for a field that it has not set. false and 0 may mean something.
func isBlank(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(field any) bool { return !isBlank(field) })
	case []any:
		return len(value) == 0
	default:
		return value == nil || value == ""
	}
}

// Marshal is the reverse of Unmarshal.
func Marshal[T any](known *T, fields Fields) ([]byte, error) {
	data, err := json.Marshal(known)
	if err != nil || len(fields) == 0 {
		return data, err
	}
	var whole any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &whole); err != nil {
		return nil, err
	}
	for path, text := range fields {
		if holder, name := locate(whole, path); holder != nil {
			holder[name] = json.RawMessage(text)
		}
	}
	return json.Marshal(whole)
}

// locate returns the object that has the last field of a path, and that field's name. It adds any object on the way that
// was left out for being empty. holder is nil if the path leads nowhere.
func locate(value any, path string) (holder map[string]any, name string) {
	steps := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) })
	if len(steps) == 0 {
		return nil, ""
	}
	for _, step := range steps[:len(steps)-1] {
		switch parent := value.(type) {
		case map[string]any:
			if parent[step] == nil {
				parent[step] = map[string]any{}
			}
			value = parent[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil, ""
			}
			value = parent[i]
		}
	}
	holder, _ = value.(map[string]any)
	return holder, steps[len(steps)-1]
}
