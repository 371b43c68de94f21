package lifecycle

import "errors"

// FailureOf returns why a hook has not passed, or nil if err is nil. An error of any other type counts as an unavailable
// extension, so that a mistake of our own lets nothing through.
func FailureOf(err error) *Error {
	if err == nil {
		return nil
	}
	if failure, _ := errors.AsType[*Error](err); failure != nil {
		return failure
	}
	return unavailable("the call could not be made: %v", err)
}
