package external

import (
	"errors"
	"fmt"
	"strings"
	"time"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

// ErrOperationLost says that nothing more can be learnt of an operation. The resource is observed instead.
var ErrOperationLost = errors.New("the operation is no longer known")

// Retry says when a failure is tried again.
type Retry int

// The retry classes.
const (
	// RetrySlowly is for a failure that may be transient.
	RetrySlowly Retry = iota
	// RetrySoon is for a Kubernetes object that is missing.
	RetrySoon
	// RetryOnChange is for a failure that needs a person. It is still retried at each resync, since outside systems sometimes report a
	// transient failure as a permanent one.
	RetryOnChange
)

// Error is a failure with all that the controller needs to show and retry it.
type Error struct {
	Reason, Message string
	Retry           Retry
	// After is the delay that the outside system has asked for, as with Retry-After.
	After time.Duration
	// Final says that nothing is under way: from Apply, that nothing was written; from Poll, that the operation has failed.
	Final bool
}

func (e *Error) Error() string { return e.Message }

// Severity is how the failure is shown.
func (e *Error) Severity() extensions.Severity {
	if e.Retry == RetryOnChange {
		return extensions.SeverityError
	}
	return extensions.SeverityWarning
}

// Invalid is a failure that only an edit can fix.
func Invalid(reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Message: fmt.Sprintf(format, args...), Retry: RetryOnChange, Final: true}
}

// Missing is the failure to find a Kubernetes object, which may be about to be created.
func Missing(reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Message: fmt.Sprintf(format, args...), Retry: RetrySoon, Final: true}
}

// Classify returns the Error in err, or else wraps it in one with the reason Failed.
func Classify(err error) *Error {
	if known, is := errors.AsType[*Error](err); is {
		return known
	}
	return &Error{Reason: extensions.ReasonFailed, Message: err.Error()}
}

// Truncate shortens a message for status.
func Truncate(message string, bytes int) string {
	return strings.ToValidUTF8(message[:min(len(message), bytes)], "")
}
