package apply_test

import (
	"fmt"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/internal/kube/apply"
)

func TestWhichAnswersAreTransient(t *testing.T) {
	for code, want := range map[int32]bool{
		http.StatusUnauthorized: true, http.StatusRequestTimeout: true, http.StatusConflict: true, http.StatusTooManyRequests: true,
		http.StatusInternalServerError: true, http.StatusServiceUnavailable: true, http.StatusGatewayTimeout: true,
		http.StatusBadRequest: false, http.StatusForbidden: false, http.StatusRequestEntityTooLarge: false, http.StatusUnprocessableEntity: false,
	} {
		err := fmt.Errorf("applying: %w", &apierrors.StatusError{ErrStatus: metav1.Status{Code: code}})
		if got := apply.IsTransient(err); got != want {
			t.Errorf("%d is transient: %v, want %v", code, got, want)
		}
	}
}
