package cuecompat

import "strings"

// maxDepth keeps the stack of a parse to some tens of megabytes.
const maxDepth = 20_000

// MayBeTooDeep reports whether only an evaluator process may parse a source. CUE's parser limits the nesting of brackets, but
// not chains such as a: b: c: or a.b.c, and a stack overflow ends the whole process. This counts characters, in strings too,
// since after a syntax error only the parser itself can tell where a string ends.
func MayBeTooDeep(source string) bool {
	if len(source) <= maxDepth {
		return false
	}
	levels := 0
	for _, c := range source {
		if strings.ContainsRune(":.([+-*/&|<>=~", c) {
			levels++
		}
	}
	return levels > maxDepth
}
