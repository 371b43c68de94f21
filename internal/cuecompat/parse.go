package cuecompat

import (
	"regexp"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
)

// newKeywords were ordinary names in the CUE of vela-core.
var newKeywords = regexp.MustCompile(`\b(try|else|fallback|otherwise)\b`)

// Parse parses source with its comments. Unlike CUE's parser, it accepts try, else, fallback and otherwise as names.
func Parse(filename, source string) (*ast.File, error) {
	file, err := parser.ParseFile(filename, source, parser.ParseComments)
	if err == nil || !newKeywords.MatchString(source) {
		return file, err
	}
	// Each word is disguised as one of the same length, so that positions hold, and restored afterwards.
	for _, letter := range "QXZJ" {
		disguise := func(word string) string { return word[:len(word)-1] + string(letter) }
		var pairs []string
		for _, word := range []string{"try", "else", "fallback", "otherwise"} {
			pairs = append(pairs, disguise(word), word)
		}
		restore := strings.NewReplacer(pairs...)
		if restore.Replace(source) != source {
			continue
		}
		if file, err = parser.ParseFile(filename, newKeywords.ReplaceAllStringFunc(source, disguise), parser.ParseComments); err == nil {
			replaceText(file, restore)
		}
		break
	}
	return file, err
}

func replaceText(file *ast.File, r *strings.Replacer) {
	ast.Walk(file, nil, func(n ast.Node) {
		switch n := n.(type) {
		case *ast.Ident:
			n.Name = r.Replace(n.Name)
		case *ast.BasicLit:
			n.Value = r.Replace(n.Value)
		case *ast.Comment:
			n.Text = r.Replace(n.Text)
		case *ast.Attribute:
			n.Text = r.Replace(n.Text)
		}
	})
}
