package schema

import (
	"cmp"
	"testing"
)

func TestForForms(t *testing.T) {
	for name, tc := range map[string]struct{ given, want string }{
		"a typed schema stays, with its numbers": {
			given: `{"properties":{"a":{"default":12345678901234567890,"type":"integer"}},"type":"object"}`,
		},
		"an open object needs no schema for its values": {
			`{"properties":{"a":{"additionalProperties":{},"type":"object"}}}`, `{"properties":{"a":{"type":"object"}}}`,
		},
		"a value of several types is text, at any depth": {
			`{"properties":{"a":{"items":{"additionalProperties":{"oneOf":[{},{}]},"properties":{"b":{}},"type":"object"},"type":"array"}}}`,
			`{"properties":{"a":{"items":{"additionalProperties":{"oneOf":[{},{}],"type":"string"},"properties":{"b":{"type":"string"}},"type":"object"},"type":"array"}}}`,
		},
		"and so is an element of any type": {`{"items":{},"type":"array"}`, `{"items":{"type":"string"},"type":"array"}`},
	} {
		if got, err := ForForms([]byte(tc.given)); err != nil || string(got) != cmp.Or(tc.want, tc.given) {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}
