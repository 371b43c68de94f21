package traitpatch_test

import (
	"strings"
	"testing"

	"cuelang.org/go/cue/parser"
)

// Whatever the comment says, the patch's element ends up in the list, and an unrelated field is kept.
func FuzzDirectives(f *testing.F) {
	for _, seed := range []string{"+patchKey=id", "+patchKey=a.b,id", "+patchKey=,.\n+patchStrategy=retainKeys", "+patchStrategy = replace", "+patchKey=a b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, comment string) {
		patch := "patch: {\n// " + strings.ReplaceAll(comment, "\n", "\n// ") + "\nl: [{id: 1, a: b: 2}]\n}"
		if _, err := parser.ParseFile("patch", patch); err != nil {
			return
		}
		got, err := patched(t, "kept: true, l: [{id: 1}]", patch)
		if err != nil || !strings.Contains(string(got), `"kept":true`) || !strings.Contains(string(got), `{"id":1,"a":{"b":2}}`) {
			t.Errorf("%q: got %s, %v", comment, got, err)
		}
	})
}
