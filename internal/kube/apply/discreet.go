package apply

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// discreet leaves out the values that a server quotes when it refuses a manifest which may hold one from a Secret.
func (m Manifest) discreet(err error) error {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if !m.Sensitive || !answered {
		return err
	}
	status := refusal.Status()
	byRBAC := status.Code == http.StatusForbidden && strings.Contains(status.Message, `is forbidden: User "`)
	if byRBAC || status.Code == http.StatusNotFound || status.Code == http.StatusConflict {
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
