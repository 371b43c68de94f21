package manifests

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// A mark also starts a later line where files were joined with cat.
var normalizer = strings.NewReplacer(
	"\r\n"+byteOrderMark, "\n", "\n"+byteOrderMark, "\n", "\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Text returns the file as UTF-8, with no byte-order mark and with every line ended by a line feed.
func (f File) Text() (string, *Error) {
	text, err := f.decode()
	if err != nil {
		return "", err
	}
	// Ctrl-Z is how DOS tools end a file.
	text = normalizer.Replace(strings.TrimSuffix(strings.TrimLeft(text, byteOrderMark), "\x1a"))
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return "", f.after(text[:i]).errorf("unknown encoding: the byte 0x%02X is not UTF-8; save the file as UTF-8", text[i])
		case r < ' ' && r != '\n' && r != '\t':
			return "", f.after(text[:i]).errorf("found the control character %U, so this is not plain text in UTF-8 or UTF-16", r)
		}
	}
	return text, nil
}

// after returns the position at which a prefix of the file's text ends.
func (f File) after(prefix string) Position {
	return Position{File: f.Name, Line: 1 + strings.Count(prefix, "\n")}
}

// decode tells the encoding as YAML does: by a mark, or by the zero bytes of a first character in ASCII.
func (f File) decode() (string, *Error) {
	data := f.Data
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case len(data) < 2:
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00"), bytes.HasPrefix(data[1:], []byte{0, 0, 0}):
		return "", Position{File: f.Name}.errorf("unknown encoding: the file is UTF-32 or not text; save it as UTF-8")
	case starts("\x1f\x8b"), starts("PK\x03\x04"):
		return "", Position{File: f.Name}.errorf("the file is compressed; unpack it first")
	case starts("\xff\xfe"), data[1] == 0:
		return f.decodeUTF16(binary.LittleEndian)
	case starts("\xfe\xff"), data[0] == 0:
		return f.decodeUTF16(binary.BigEndian)
	}
	return string(data), nil
}

// decodeUTF16 fails on damage, which the decoders of the libraries replace in silence.
func (f File) decodeUTF16(order binary.ByteOrder) (string, *Error) {
	var text strings.Builder
	data := f.Data
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))); r == unicode.ReplacementChar {
				break
			}
			data = data[2:]
		}
		text.WriteRune(r)
	}
	if len(data) > 0 {
		return "", f.after(text.String()).errorf("the file starts as UTF-16, but this line is not; save it as UTF-8")
	}
	return text.String(), nil
}
