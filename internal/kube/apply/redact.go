package apply

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Redact leaves out the values that a server quotes when it refuses a Secret, or a manifest that may hold a value from one.
func (m Manifest) Redact(err error) error {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if !m.Sensitive && !m.Ref.IsSecret() || !answered {
		return err
	}
	status := refusal.Status()
	if IsDeniedByRBAC(err) || status.Code == http.StatusNotFound || status.Code == http.StatusConflict {
		return err
	}
	message := fmt.Sprintf("the API server answered %d %s", status.Code, status.Reason)
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			message += fmt.Sprintf(", %s: %s", cause.Field, cause.Type)
		}
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: status.Status, Code: status.Code, Reason: status.Reason,
		Message: message + " (details are withheld, since the object may hold a value from a Secret)",
	}}
}

// IsDeniedByRBAC tells a lack of rights from a refusal by admission, which has the same code. The server gives only the text.
func IsDeniedByRBAC(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), `is forbidden: User "`)
}
