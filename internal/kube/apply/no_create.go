package apply

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"mizzen.dev/mizzen/internal/kube/live"
)

// IsCreateRefused reports whether err is how some aggregated APIs, such as Calico's, answer the apply of a new object: they look
// for the object first. A plain create then works. The 404 for a missing namespace or kind does not name an object of the group.
func IsCreateRefused(err error, ref live.Ref) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	details := status.Status().Details
	return details != nil && details.Name != "" && details.Group != "" && details.Group == ref.Group
}
