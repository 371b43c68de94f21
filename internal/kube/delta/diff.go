package delta

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// The libraries that make JSON patches compare lists by position, or in quadratic time. By position, one new step in the middle of a
// status would resend all that follow it.

// wholeBelow is the size under which a value is sent whole. An empty struct that Go spells out may be missing on the server,
// so a path must not lead into a small one.
const wholeBelow = 512

const opAdd, opRemove, opReplace = "add", "remove", "replace"

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

type operations []operation

func (o *operations) append(op, path, value string) {
	*o = append(*o, operation{Op: op, Path: path, Value: json.RawMessage(value)})
}

// diff adds the operations that turn one JSON value into another.
func (o *operations) diff(path, before, after string) {
	switch {
	case before == after:
	case isLarge(before, after, '{'):
		o.diffObjects(path, gjson.Parse(before), gjson.Parse(after))
	case isLarge(before, after, '['):
		o.diffLists(path, itemsOf(before), itemsOf(after))
	default:
		o.append(opReplace, path, after)
	}
}

// isLarge reports whether two values both begin with that bracket, and are worth comparing part by part.
func isLarge(before, after string, bracket byte) bool {
	return min(len(before), len(after)) >= wholeBelow && before[0] == bracket && after[0] == bracket
}

func (o *operations) diffObjects(path string, before, after gjson.Result) {
	oldFields, newFields := before.Map(), after.Map()
	for name := range before.ForEach {
		if _, stays := newFields[name.Str]; !stays {
			o.append(opRemove, path+"/"+pointerEscapes.Replace(name.Str), "")
		}
	}
	for name, value := range after.ForEach {
		field := path + "/" + pointerEscapes.Replace(name.Str)
		if old := oldFields[name.Str].Raw; len(old) >= wholeBelow {
			o.diff(field, old, value.Raw)
		} else if old != value.Raw {
			o.append(opAdd, field, value.Raw) // unlike "replace", it does not need the field to be there
		}
	}
}

// diffLists walks both lists once. An item that the other list has no further copy of was removed, added or changed.
func (o *operations) diffLists(path string, before, after []string) {
	oldLeft, newLeft := count(before), count(after)
	for position, item := range after {
		at := path + "/" + strconv.Itoa(position)
		// The item is an old one that comes later, so those before it have gone or moved.
		for oldLeft[item] > 0 && before[0] != item {
			o.append(opRemove, at, "")
			oldLeft[before[0]]--
			before = before[1:]
		}
		if len(before) > 0 && (before[0] == item || newLeft[before[0]] == 0) {
			o.diff(at, before[0], item)
			oldLeft[before[0]]--
			before = before[1:]
		} else {
			o.append(opAdd, at, item)
		}
		newLeft[item]--
	}
	for range before {
		o.append(opRemove, path+"/"+strconv.Itoa(len(after)), "")
	}
}

func itemsOf(list string) (items []string) {
	for _, item := range gjson.Parse(list).ForEach {
		items = append(items, item.Raw)
	}
	return items
}

func count(items []string) map[string]int {
	counts := make(map[string]int, len(items))
	for _, item := range items {
		counts[item]++
	}
	return counts
}
