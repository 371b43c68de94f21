package traitpatch

import (
	"strings"

	"cuelang.org/go/cue"
)

// The values of +patchStrategy. Any other is ignored.
const (
	strategyRetainKeys     = "retainKeys"
	strategyReplace        = "replace"
	strategyJSONMergePatch = "jsonMergePatch"
	strategyJSONPatch      = "jsonPatch"
)

// directives are the "// +name=value" comments above a field of a patch.
type directives struct {
	key      string
	strategy string
}

// readDirectives asks the evaluated value for its comments, which is how they survive references,
// comprehensions and conditions.
func readDirectives(v cue.Value) directives {
	var d directives
	for _, group := range v.Doc() {
		for _, comment := range group.List {
			text := strings.TrimSpace(strings.TrimPrefix(comment.Text, "//"))
			name, value, _ := strings.Cut(text, "=")
			words := strings.Fields(value)
			if len(words) != 1 {
				continue
			}
			switch strings.TrimSpace(name) {
			case "+patchKey":
				d.key = words[0]
			case "+patchStrategy":
				d.strategy = words[0]
			}
		}
	}
	return d
}
