package apply

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/internal/plan/jobs"
)

// immutablePhrases are how Kubernetes' validation says that a field cannot be changed. It has no code for that.
var immutablePhrases = []string{"is immutable", "may not change", "cannot change", "updates to statefulset spec"}

// immutableField returns the first field that err names, if all that it complains of are changes to immutable ones.
func immutableField(err error) string {
	causes := causesOf(err)
	if len(causes) == 0 || len(refusedPaths(err)) > 0 {
		return ""
	}
	return causes[0].Field
}

// causesOf returns the complaints of a validation error.
func causesOf(err error) []metav1.StatusCause {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || !apierrors.IsInvalid(err) || refusal.Status().Details == nil {
		return nil
	}
	return refusal.Status().Details.Causes
}

func isAboutImmutability(cause metav1.StatusCause) bool {
	reason, _, _ := strings.Cut(cause.Message, "\n")
	if cause.Type == metav1.CauseTypeFieldValueInvalid {
		reason = cause.Message[strings.LastIndex(cause.Message, ": ")+1:] // after the value, which may say anything
	}
	return slices.ContainsFunc(immutablePhrases, func(phrase string) bool { return strings.Contains(reason, phrase) })
}

// onImmutableField looks at the error of a write. If that has failed on an immutable field, it either has a finished Job
// replaced, or returns one line in place of the server's dump of the field.
func (a *Applier) onImmutableField(ctx context.Context, change *Change, err error) (replace bool, refusal error) {
	field, ref := immutableField(err), change.Manifest.Ref
	switch {
	case field == "" || change.Creates():
		return false, nil
	case !change.Manifest.jobIs(jobs.Apply):
		return false, &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid,
			Message: fmt.Sprintf("%s: %s is immutable; delete the object, or list the field under recreateFields in a resource-update policy", ref, field),
		}}
	case !change.current.Job.HasEnded():
		return false, &WaitingError{Message: fmt.Sprintf("%s is still running, and its %s is immutable; it is replaced once it ends, or once you delete it", ref, field)}
	}
	change.Refusal = "" // it was the field that server-side apply refused
	err = a.planRecreation(ctx, change, field)
	return err == nil, err
}
