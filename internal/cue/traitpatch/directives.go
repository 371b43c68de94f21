package traitpatch

import (
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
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
	return parseDirectives(v.Doc())
}

func parseDirectives(groups []*ast.CommentGroup) directives {
	var d directives
	for _, group := range groups {
		for _, comment := range group.List {
			text := strings.TrimSpace(strings.TrimPrefix(comment.Text, "//"))
			name, value, _ := strings.Cut(text, "=")
			words := strings.Fields(value)
			if len(words) != 1 || !group.Doc {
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

// comment writes the directives as parseDirectives reads them. One without a value is discarded there.
func (d directives) comment() *ast.CommentGroup {
	return &ast.CommentGroup{Doc: true, List: []*ast.Comment{
		{Text: "// +patchKey=" + d.key},
		{Text: "// +patchStrategy=" + d.strategy},
	}}
}
