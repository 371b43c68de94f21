package cuecompat

import (
	"regexp"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
)

// newKeywords were ordinary names in the CUE of vela-core.
var newKeywords = regexp.MustCompile(`\b(try|else|fallback|otherwise)\b`)

// multiLineString matches from the opening quotes to the closing ones.
var multiLineString = regexp.MustCompile(`(?s)"""\r?\n.*?"""|'''\r?\n.*?'''`)

// nextIndent matches up to the first blank of the next line, unless another string may start on the way.
var nextIndent = regexp.MustCompile(`^[^\n"']*\n[ \t]`)

// Parse parses source with its comments. Like the CUE of vela-core, it accepts try, else, fallback and
// otherwise as names, and a multi-line string whose closing quotes follow its text on the same line.
func Parse(filename, source string) (*ast.File, error) {
	file, err := parseNames(filename, source)
	if err == nil {
		return file, nil
	}
	fixed, brokenLines := breakBeforeClosingQuotes(source)
	if len(brokenLines) == 0 {
		return file, err
	}
	file, stillErr := parseNames(filename, fixed)
	if stillErr != nil {
		return nil, err
	}
	for _, line := range brokenLines {
		file.Pos().File().MergeLine(line)
	}
	return file, nil
}

// breakBeforeClosingQuotes also returns the numbers of the lines that it broke.
func breakBeforeClosingQuotes(source string) (fixed string, lines []int) {
	var b strings.Builder
	from, line := 0, 1
	for _, match := range multiLineString.FindAllStringIndex(source, -1) {
		quotes := match[1] - len(`"""`)
		if !strings.ContainsRune(" \t\r\n\\", rune(source[quotes-1])) {
			line += strings.Count(source[from:quotes], "\n")
			b.WriteString(source[from:quotes] + "\n")
			from, lines = quotes, append(lines, line)
			// Drop one space of indentation to make room for the line break, since callers cut the source at later offsets.
			if gap := nextIndent.FindString(source[match[1]:]); gap != "" {
				from = match[1] + len(gap)
				b.WriteString(source[quotes : from-1])
				line++
			}
		}
	}
	return b.String() + source[from:], lines
}

func parseNames(filename, source string) (*ast.File, error) {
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
		file, err = parser.ParseFile(filename, newKeywords.ReplaceAllStringFunc(source, disguise), parser.ParseComments)
		if err == nil {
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
