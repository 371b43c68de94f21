package call

import (
	"errors"
	"strings"

	"mizzen.dev/mizzen/internal/cueeval"
	"mizzen.dev/mizzen/internal/render"
	"mizzen.dev/mizzen/internal/steps/discreet"
)

// Discreet keeps the kind of an error, but of its text only what cannot quote a value from a Secret.
func Discreet(err error) error {
	if _, slow := errors.AsType[*cueeval.SlowError](err); slow || err == nil {
		return err
	}
	if already, is := errors.AsType[withheld](err); is {
		return already
	}
	text := discreet.Withhold(err).Error()
	if invalid, is := errors.AsType[*render.InvalidError](err); is {
		without := *invalid
		without.Problem = discreet.Withhold(discreet.Error(strings.TrimPrefix(invalid.Field+": not valid", ": "))).Error()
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
