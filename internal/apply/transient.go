package apply

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// IsTransient reports whether err says nothing of the request itself: the server was unreachable, busy or broken, or another writer came first.
func IsTransient(err error) bool {
	if status, answered := errors.AsType[*apierrors.StatusError](err); answered {
		code := status.Status().Code
		return code >= http.StatusInternalServerError || code == http.StatusConflict || code == http.StatusTooManyRequests ||
			code == http.StatusRequestTimeout || code == http.StatusUnauthorized
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, context.Canceled) || errors.Is(err, io.ErrUnexpectedEOF)
}
