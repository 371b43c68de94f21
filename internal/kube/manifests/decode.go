package manifests

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Mismatch is a field that does not fit the Go type of its object.
type Mismatch struct {
	Path string
	// Problem says how a value has the wrong type. It is empty for an unknown field.
	Problem string
	// Name is that of an unknown field, and Known lists those that may stand in its place.
	Name  string
	Known []string
}

// Decode fills a typed object, and returns every field that it had to leave out.
func (d *Document) Decode(into any) ([]Mismatch, error) {
	var f fitter
	data, err := json.Marshal(f.fit("", d.Object, reflect.TypeOf(into)))
	if err == nil {
		err = utiljson.Unmarshal(data, into)
	}
	return f.mismatches, err
}

// fitter finds every field that does not fit a Go type. A JSON decoder reports only the first, and without the list indexes in its path.
type fitter struct{ mismatches []Mismatch }

// fit returns v without what t cannot hold.
func (f *fitter) fit(path string, v any, t reflect.Type) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	object, isObject := v.(map[string]any)
	items, isList := v.([]any)
	switch opaque := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) && len(fieldsOf(t)) == 0; {
	case v == nil:
		return nil
	case opaque:
	case isObject && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		return f.fitObject(path, object, t)
	case isList && t.Kind() == reflect.Slice:
		fitted := make([]any, len(items))
		for i, item := range items {
			fitted[i] = f.fit(fmt.Sprintf("%s[%d]", path, i), item, t.Elem())
		}
		return fitted
	}
	if data, err := json.Marshal(v); err == nil && json.Unmarshal(data, reflect.New(t).Interface()) == nil {
		return v
	}
	problem := fmt.Sprintf("expected %s, got %s", describeType(t), describe(v))
	isScalar := !isObject && !isList
	if t.Kind() == reflect.String && isScalar {
		problem += "; put it in quotes"
	}
	f.mismatches = append(f.mismatches, Mismatch{Path: path, Problem: problem})
	return nil
}

func (f *fitter) fitObject(path string, object map[string]any, t reflect.Type) map[string]any {
	fields := fieldsOf(t)
	fitted := make(map[string]any, len(object))
	for _, name := range slices.Sorted(maps.Keys(object)) {
		below := join(path, name)
		if t.Kind() == reflect.Map {
			fitted[name] = f.fit(below, object[name], t.Elem())
		} else if field, ok := fields[name]; ok {
			fitted[name] = f.fit(below, object[name], field)
		} else {
			f.mismatches = append(f.mismatches, Mismatch{Path: below, Name: name, Known: slices.Sorted(maps.Keys(fields))})
		}
	}
	return fitted
}

// fieldsOf returns the JSON fields of a struct.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
			maps.Copy(fields, fieldsOf(field.Type))
		} else if name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}

var plainName = regexp.MustCompile(`^[\w-]+$`)

func join(path, name string) string {
	if !plainName.MatchString(name) {
		name = strconv.Quote(name)
	}
	return strings.TrimPrefix(path+"."+name, ".")
}

func describeType(t reflect.Type) string {
	switch {
	case t.Name() == "Time":
		return "a time such as 2006-01-02T15:04:05Z"
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return "an object"
	case t.Kind() == reflect.Slice:
		return "a list"
	}
	return t.Kind().String()
}
