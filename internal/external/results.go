package external

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
)

// Immediately is the shortest RequeueAfter. Zero would mean no requeue.
const Immediately = time.Nanosecond

const statusWriteTimeout = 10 * time.Second

// StatusWriteContext is for the status write that ends a reconcile. It outlasts ctx, so that a reconcile that timed out can say so.
func StatusWriteContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), statusWriteTimeout)
}

type writeConflict struct{ error }

func (c writeConflict) Unwrap() error { return c.error }

// MarkConflict marks the error of a write if someone else changed or deleted the object first.
// Do not give it the error of a read: NotFound would come again there, and the reconcile would be repeated without end.
func MarkConflict(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return writeConflict{err}
	}
	return err
}

// IsWriteConflict reports whether MarkConflict has marked err. Such an error calls for a requeue, and does not belong in status.
func IsWriteConflict(err error) bool {
	_, is := errors.AsType[writeConflict](err)
	return is
}

// Requeue repeats a reconcile after a write conflict, with the queue's own back-off.
var Requeue = ctrl.Result{Requeue: true}

// Result ends a reconcile. err is that of its last read or write of its own object.
func Result(delay time.Duration, err error) (ctrl.Result, error) {
	switch {
	case apierrors.IsNotFound(err):
		return ctrl.Result{}, nil
	case apierrors.IsConflict(err):
		return Requeue, nil
	case err != nil:
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: delay}, nil
}
