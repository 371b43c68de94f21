package redact

import (
	"errors"
	"strings"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
)

// Error keeps the kind of an error, but of its text only what cannot quote a value from a Secret.
func Error(err error) error {
	if _, slow := errors.AsType[*cueeval.SlowError](err); slow || err == nil {
		return err
	}
	if already, is := errors.AsType[withheld](err); is {
		return already
	}
	text := Withhold(err).Error()
	if invalid, is := errors.AsType[*render.InvalidError](err); is {
		without := *invalid
		without.Problem = Withhold(Safe(strings.TrimPrefix(invalid.Field+": not valid", ": "))).Error()
		text = without.Error()
	}
	return withheld{text, err}
}

type withheld struct {
	text  string
	cause error
}

func (e withheld) Error() string { return e.text }
func (e withheld) Unwrap() error { return e.cause }
