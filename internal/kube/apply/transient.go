package apply

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/store/codec"
)

// WaitingError says that a hook, an operator or a DeliveryWindow is being waited for. Whoever returns one sees to the next try.
// Its text holds nothing from a Secret.
type WaitingError struct {
	Message   string
	ForWindow bool
}

func (e *WaitingError) Error() string { return e.Message }

// IsWaiting reports whether err is, or holds, a WaitingError.
func IsWaiting(err error) bool {
	_, is := errors.AsType[*WaitingError](err)
	return is
}

// IsTransient reports whether err says nothing of the request itself: the server was unreachable, busy or broken, another writer came first,
// or an object has yet to be confirmed for deletion, or to go.
func IsTransient(err error) bool {
	if IsWaiting(err) || prune.IsUnconfirmed(err) || cluster.IsUnreachable(err) || errors.Is(err, errStillThere) {
		return true
	}
	if status, answered := errors.AsType[*apierrors.StatusError](err); answered && !IsTooLarge(err) {
		code := status.Status().Code
		return code >= http.StatusInternalServerError || code == http.StatusConflict || code == http.StatusTooManyRequests ||
			code == http.StatusRequestTimeout || code == http.StatusUnauthorized
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, context.Canceled) || errors.Is(err, io.ErrUnexpectedEOF)
}

// IsTooLarge reports whether an object or a record cannot be stored for its size, which no retry will change.
func IsTooLarge(err error) bool {
	if status, answered := errors.AsType[*apierrors.StatusError](err); answered {
		// The API server passes etcd's two refusals on as a 500, with nothing but their text.
		return apierrors.IsRequestEntityTooLargeError(status) || status.Status().Code == http.StatusInternalServerError &&
			(strings.Contains(status.Error(), "etcdserver: request is too large") || strings.Contains(status.Error(), "message larger than max"))
	}
	_, is := errors.AsType[*codec.TooLargeError](err)
	return is
}
