package application

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// errorsLogged is how many of a reconcile's errors are spelt out.
const errorsLogged = 3

var errStale = errors.New("the Application has changed since it was read")

// invalidError is a fault that only an edit can fix, so the reconcile is not retried.
type invalidError struct{ message string }

func (e *invalidError) Error() string { return e.message }

// retryable returns the error unless only an edit can help. Applications and definitions are watched, so an edit is noticed.
func (e *blockedError) retryable() error {
	_, missing := errors.AsType[*catalog.NotFoundError](e.cause())
	_, invalid := errors.AsType[*render.InvalidError](e.cause())
	if missing || invalid || isUnsupported(e.cause()) || apply.IsTooLarge(e.cause()) || isStillEvaluating(e.cause()) {
		return nil
	}
	return unlessInvalid(e.cause())
}

func isUnsupported(err error) bool {
	_, is := errors.AsType[*support.Error](err)
	return is
}

func unlessInvalid(err error) error {
	if _, invalid := errors.AsType[*invalidError](err); invalid {
		return nil
	}
	return err
}

// problemOf returns nil for a nil error.
func problemOf(err error) *status.Problem {
	if err == nil {
		return nil
	}
	return &status.Problem{Message: err.Error(), Waiting: apply.IsWaiting(err), Conflict: isConflict(err)}
}

func staleIfGone(err error) error {
	if apierrors.IsNotFound(err) {
		return errStale
	}
	return err
}

// isConflict reports whether err only means that the reconcile worked from something that has since changed.
func isConflict(err error) bool {
	return isOnly(err, func(err error) bool {
		return errors.Is(err, errStale) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
	})
}

// awaitsMember reports whether err says only that members cannot be asked. Their return wakes the Application.
func awaitsMember(err error) bool {
	return isOnly(err, func(err error) bool { return cluster.IsUnreachable(err) || cluster.IsUnknown(err) })
}

// isStillEvaluating reports whether err says that a template goes on in the background. Its end requeues the Application.
func isStillEvaluating(err error) bool {
	_, slow := errors.AsType[*cueeval.SlowError](err)
	return slow
}

// isOnly reports whether err, or each error that it joins, is of a kind.
func isOnly(err error, kind func(error) bool) bool {
	if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !isOnly(err, kind) })
	}
	return kind(err)
}

// inOneLine makes an error fit for the log. A reconcile that runs out of time, or meets an outage, has one for each object left.
func inOneLine(err error) error {
	if err == nil {
		return nil
	}
	lines := strings.Split(err.Error(), "\n")
	if more := len(lines) - errorsLogged; more > 0 {
		lines = append(lines[:errorsLogged], fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(lines, "; "))
}
