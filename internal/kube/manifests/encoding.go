package manifests

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns the file as UTF-8, with no byte-order mark and with line feeds in place of Windows line endings.
// As with kubectl, a file is UTF-16 if it starts with that encoding's byte-order mark, and otherwise UTF-8.
func (f File) Text() (string, *Error) {
	text, _, err := transform.String(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), string(f.Data))
	if err != nil {
		return "", f.after(text).errorf("the text is not valid UTF-8; save the file with that encoding")
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	// The parsers would fail on these too, but with the wrong cause or without a line.
	if i := strings.IndexFunc(text, isControl); i >= 0 {
		return "", f.after(text[:i]).errorf(
			"found the control character %U; save the file as plain text in UTF-8, with LF or CRLF line endings", text[i])
	}
	return text, nil
}

func isControl(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }

// after returns the position at which a prefix of the file's text ends.
func (f File) after(prefix string) Position {
	return Position{File: f.Name, Line: 1 + strings.Count(prefix, "\n")}
}
