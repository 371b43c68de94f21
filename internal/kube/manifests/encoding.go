package manifests

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// A mark also starts a later line where files were joined with cat.
var normalizer = strings.NewReplacer(
	"\r\n"+byteOrderMark, "\n", "\n"+byteOrderMark, "\n", "\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Text returns the file as UTF-8, with no byte-order mark and with every line ended by a line feed.
// As with kubectl, a file is UTF-16 if it starts with that mark, and otherwise UTF-8.
func (f File) Text() (string, *Error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(f.Data))
	if err != nil {
		return "", Position{File: f.Name}.errorf("%v", err)
	}
	// Ctrl-Z is how DOS tools end a file.
	text = normalizer.Replace(strings.TrimSuffix(strings.TrimLeft(text, byteOrderMark), "\x1a"))
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return "", f.after(text[:i]).errorf("unknown encoding: the byte 0x%02X is not UTF-8; save the file as UTF-8", text[i])
		case r < ' ' && r != '\n' && r != '\t':
			return "", f.after(text[:i]).errorf("found the control character %U; save the file as plain text with the encoding UTF-8", r)
		}
	}
	return text, nil
}

// after returns the position at which a prefix of the file's text ends.
func (f File) after(prefix string) Position {
	return Position{File: f.Name, Line: 1 + strings.Count(prefix, "\n")}
}
