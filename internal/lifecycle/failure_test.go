package lifecycle_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/lifecycle"
)

func TestOnlyTheAbsenceOfAnErrorIsASuccess(t *testing.T) {
	rejected := &lifecycle.Error{Reason: v1beta1.ReasonRejected, Handler: "policy", Message: "no"}
	for name, tc := range map[string]struct {
		err  error
		want *lifecycle.Error
	}{
		"no error passes":                      {},
		"a rejection is kept, even if wrapped": {err: fmt.Errorf("calling: %w", rejected), want: rejected},
		"any other error is retried": {
			err: context.Canceled, want: &lifecycle.Error{Reason: v1beta1.ReasonExtensionUnavailable, Message: "the call could not be made: context canceled"},
		},
	} {
		if diff := cmp.Diff(tc.want, lifecycle.FailureOf(tc.err)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
