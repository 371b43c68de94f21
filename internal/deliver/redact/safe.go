// Package redact has the errors that may be shown even after a template has read a Secret.
package redact

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

// Safe is an error that quotes nothing of a call's inputs, and so needs no redaction.
type Safe string

func (e Safe) Error() string { return string(e) }

// WithSummary returns err with a summary, which is shown in its place if it must be withheld.
func WithSummary(err error, summary Safe) error { return summarized{err, summary} }

type summarized struct {
	error
	summary Safe
}

func (s summarized) Unwrap() []error { return []error{s.error, s.summary} }

// Withhold keeps only the kind of an error. The inputs, which servers and libraries quote, may hold a Secret's value.
func Withhold(err error) error {
	if limit, ok := errors.AsType[*cueeval.LimitError](err); ok {
		return limit
	}
	if slow, ok := errors.AsType[*cueeval.SlowError](err); ok {
		return slow
	}
	if down, ok := errors.AsType[*cluster.UnreachableError](err); ok {
		return down // so that the step waits. It holds only the cluster's name, as trackers do
	}
	if held, ok := errors.AsType[*apply.WaitingError](err); ok {
		return held // so that the step waits
	}
	kind := "it failed"
	if plain, ok := errors.AsType[Safe](err); ok {
		kind = string(plain)
	} else if cluster.IsUnknown(err) {
		kind = "it names a cluster that is not a member"
	} else if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		kind = fmt.Sprintf("the API server answered %d %s", status.Status().Code, status.Status().Reason)
	}
	return errors.New(kind + " (details are withheld, since a template has read a Secret)")
}
