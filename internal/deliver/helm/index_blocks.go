package helm

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
)

// pieceBytes is about how much of an index is given to the YAML parser at a time.
const pieceBytes = 64 << 10

// plainKey matches the start of a field whose name needs no quotes.
var plainKey = regexp.MustCompile(`^([A-Za-z]+):(?:\s|$)`)

// addBlocks reads an index in YAML's block style. A chart whose entries cannot be parsed does not affect the others.
func (x *index) addBlocks(text io.Reader) error {
	lines, s := bufio.NewScanner(text), blockSplitter{into: x}
	lines.Buffer(nil, wholeIndexBytes)
	for lines.Scan() {
		if err := s.take(lines.Bytes()); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("it has a line of more than %d bytes", wholeIndexBytes)
	}
	return errors.Join(lines.Err(), s.flush())
}

// blockSplitter cuts an index into pieces, each with some versions of one chart, and leaves out the fields that no download needs.
// It goes by the indentation alone, and keeps for the parser whatever it does not recognise.
type blockSplitter struct {
	into      *index
	inEntries bool
	// These are the columns of the charts' names, of the dashes before this chart's versions, and of this version's fields.
	// Each is 0 while it is not known.
	chartIndent, versionIndent, fieldIndent int
	// skipping is true inside a field that is left out.
	skipping bool
	// heading is the line that names the chart, and piece holds the lines below it that are yet to be parsed.
	heading, piece []byte
}

func (s *blockSplitter) take(line []byte) (err error) {
	text := bytes.TrimLeft(line, " ")
	indent := len(line) - len(text)
	text = bytes.TrimSpace(text)
	isDash := bytes.HasPrefix(text, []byte("- ")) || string(text) == "-"
	startsChart := !isDash && (s.chartIndent == 0 || indent == s.chartIndent)
	startsVersion := isDash && (s.versionIndent == 0 || indent == s.versionIndent)
	switch {
	case len(text) == 0 || text[0] == '#':
		return nil
	case string(text) == "'": // some writers put the quote that follows a line break in the first column
	case indent == 0:
		name, _, _ := bytes.Cut(text, []byte(" #"))
		err = s.flush()
		*s = blockSplitter{into: s.into, inEntries: unquoted(name) == "entries"}
		return err
	case !s.inEntries:
		return nil
	case startsChart:
		err = s.flush()
		*s = blockSplitter{into: s.into, inEntries: true, chartIndent: indent, heading: slices.Clone(line)}
		return err
	case startsVersion:
		if len(s.piece) > pieceBytes {
			err = s.flush()
		}
		s.startVersion(line, indent)
	case indent == s.fieldIndent && !isDash:
		s.skipping = isUnneeded(text)
	}
	if !s.skipping {
		s.piece = append(append(s.piece, line...), '\n')
	}
	if len(s.piece) > wholeIndexBytes {
		return fmt.Errorf("it has more than %d bytes on one version", wholeIndexBytes)
	}
	return err
}

// startVersion takes the line with a version's dash, which usually has the first field too.
func (s *blockSplitter) startVersion(line []byte, indent int) {
	field := bytes.TrimLeft(line[indent+1:], " ")
	s.versionIndent, s.fieldIndent, s.skipping = indent, 0, isUnneeded(field)
	if plainKey.Match(field) {
		s.fieldIndent = len(line) - len(field)
	}
	if s.skipping {
		s.piece = append(append(s.piece, line[:indent+1]...), '\n')
	}
}

func isUnneeded(field []byte) bool {
	match := plainKey.FindSubmatch(field)
	return match != nil && !slices.Contains([]string{"version", "urls", "digest"}, string(match[1]))
}

func (s *blockSplitter) flush() error {
	if s.heading == nil {
		return nil
	}
	err := s.into.addYAML(slices.Concat([]byte("entries:\n"), s.heading, []byte("\n"), s.piece))
	s.piece = s.piece[:0]
	if err == nil || errors.Is(err, errIndexTooLong) {
		return err
	}
	name, _, _ := bytes.Cut(s.heading, []byte(":"))
	s.into.unreadable[unquoted(name)] = err
	return s.into.charge(len(name) + len(err.Error()))
}

func unquoted(key []byte) string { return string(bytes.Trim(key, ` "':`)) }
