package cueeval

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	cueerrors "cuelang.org/go/cue/errors"

	"mizzen.dev/mizzen/internal/cue/traitpatch"
)

const (
	maxMessageRunes = 1000
	maxQuotedRunes  = 80
	maxMissing      = 5
)

// explainConflict picks from CUE's many errors the one that says most, preferring a bad property.
func (e evaluation) explainConflict(err error) *fault {
	if bad := lookup(e.value, parameterField).Validate(); bad != nil {
		if f := e.explainProperty(causes(bad)); f != nil {
			return f
		}
		f := templateFault(bad)
		if path, ok := propertyPath(causes(bad)[0]); ok {
			f.field = formatPath(path)
		}
		return f
	}
	return templateFault(err)
}

// explainIncomplete blames the required properties that are missing and that the template reads.
// Without any, the fault is the template's.
func (e evaluation) explainIncomplete(err error) *fault {
	var missing []string
	for _, cause := range cueerrors.Errors(lookup(e.value, parameterField).Validate(cue.Concrete(true))) {
		path, ok := propertyPath(cause)
		if ok && len(path) > 0 && e.program.referenced.Field(path[0]) != nil {
			missing = append(missing, formatPath(path))
		}
	}
	missing = slices.Compact(missing)
	if len(missing) > 0 {
		f := plainFault(strings.Join(missing[:min(len(missing), maxMissing)], ", ") + ": required")
		f.field, f.incomplete = missing[0], true
		return f
	}
	f := asFault(err)
	if incomplete, ok := errors.AsType[*traitpatch.IncompleteError](err); ok {
		cause := causes(incomplete.Cause)[0]
		f.incomplete, f.redacted = true, e.describeGap(cause)
		// For a bare type, CUE only says the same again, in its internal notation.
		if !strings.HasPrefix(message(cause), "cannot convert incomplete value") {
			f.message += ": " + describeWithoutPath(cause)
		}
	}
	return f
}

// describeGap says that a value is missing, with no word that the template does not spell out itself.
func (e evaluation) describeGap(cause cueerrors.Error) string {
	if _, name, ok := strings.Cut(message(cause), "undefined field: "); ok && mentions(e.program.source, name) {
		return "field " + name + " does not exist" + atLine(cause)
	}
	return "a value is missing" + atLine(cause) + withheld
}

// explainErrsEntry reports one of the template's own errs. Only a message that is literal in the source is sure to hold no
// data.
func (e evaluation) explainErrsEntry(message string) *fault {
	if strings.Contains(e.program.source, `"`+message+`"`) {
		return plainFault(message)
	}
	return &fault{message: message, redacted: "the template's errs holds a message" + withheld}
}

// causes lists the errors in err without the headings that CUE puts above a failed disjunction.
func causes(err error) []cueerrors.Error {
	all := cueerrors.Errors(err)
	specific := slices.DeleteFunc(slices.Clone(all), func(e cueerrors.Error) bool {
		return strings.HasSuffix(message(e), "errors in empty disjunction:")
	})
	if len(specific) == 0 {
		return all
	}
	return specific
}

func describeError(err error) string {
	return describe(causes(err)[0])
}

func describe(err cueerrors.Error) string {
	if path := err.Path(); len(path) > 0 {
		return formatPath(path) + ": " + describeWithoutPath(err)
	}
	return describeWithoutPath(err)
}

func describeWithoutPath(err cueerrors.Error) string {
	return message(err) + atLine(err)
}

func atLine(err cueerrors.Error) string {
	if line := lineOf(err); line > 0 {
		return fmt.Sprintf(", at line %d of the definition's CUE", line)
	}
	return ""
}

// message is the error's text, with that of the errors that it wraps, and without its path.
func message(err cueerrors.Error) string {
	return cueerrors.StringWithConfig(err, &cueerrors.Config{OmitPath: true})
}

func lineOf(err cueerrors.Error) int {
	for _, pos := range cueerrors.Positions(err) {
		if pos.Filename() == sourceName && pos.Offset() < traitpatch.DataOffset {
			return pos.Line()
		}
	}
	return 0
}

// formatPath writes CUE's ports.0.name as ports[0].name.
func formatPath(path []string) string {
	var b strings.Builder
	for i, part := range path {
		switch _, err := strconv.Atoi(part); {
		case err == nil:
			b.WriteString("[" + part + "]")
		case i > 0:
			b.WriteString("." + part)
		default:
			b.WriteString(part)
		}
	}
	return b.String()
}

func oneLine(s string) string {
	lines := strings.FieldsFunc(s, func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return truncate(strings.Join(lines, " "), maxMessageRunes)
}

func abbreviate(s string) string {
	return truncate(oneLine(s), maxQuotedRunes)
}

func truncate(s string, runes int) string {
	if short := fmt.Sprintf("%.*s", runes, s); len(short) < len(s) {
		return short + "..."
	}
	return s
}
