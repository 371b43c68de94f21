package cueeval

import (
	"cmp"
	"errors"
	"strings"
)

// withheld ends a message from which details have been redacted.
const withheld = " (details are withheld, since a template has read a Secret)"

// fault is an error with what a Failure tells beside its message.
type fault struct {
	message string
	// redacted says the same without any value that a call may have returned. Searching the message for such values would not
	// be enough, since a template can decode, cut and join them.
	redacted   string
	field      string
	incomplete bool
	badImport  bool
}

func (f *fault) Error() string { return f.message }

func (f *fault) redactedMessage() string {
	return cmp.Or(f.redacted, "the template gives no valid result"+withheld)
}

// plainFault is for a message made only of our own words, the template's source and its properties.
func plainFault(message string) *fault {
	return &fault{message: message, redacted: message}
}

// templateFault is for an error of CUE's.
func templateFault(err error) *fault {
	return &fault{message: describeError(err), redacted: "the template has a conflict" + atLine(causes(err)[0]) + withheld}
}

// asFault returns a fault that the caller may change, with the whole message of err.
func asFault(err error) *fault {
	var f fault
	if inner, ok := errors.AsType[*fault](err); ok {
		f = *inner
	}
	f.message = err.Error()
	return &f
}

// failureOf quotes no value if the template may have seen one from a Secret.
func failureOf(err error, trait int, secret bool) *Failure {
	f := asFault(err)
	failure := &Failure{Trait: trait, Message: oneLine(err.Error()), Field: f.field, Incomplete: f.incomplete, BadImport: f.badImport}
	if secret {
		failure.Message = oneLine(f.redactedMessage())
	}
	return failure
}

// joinFaults makes one line of several faults. The last names the field.
func joinFaults(faults []*fault) error {
	if len(faults) == 0 {
		return nil
	}
	var messages, redacted []string
	for _, f := range faults {
		messages, redacted = append(messages, f.message), append(redacted, f.redacted)
	}
	return &fault{
		message:  cmp.Or(strings.Join(messages, "; "), "the template's errs holds an empty message"),
		redacted: strings.Join(redacted, "; "),
		field:    faults[len(faults)-1].field,
	}
}
