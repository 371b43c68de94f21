package policy_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/policy"
)

func TestTheListOfHeldDeletionsIsBoundedAndLeavesOtherEntries(t *testing.T) {
	others := []v1beta1.PolicyStatus{{Name: "envs", Type: "env-binding"}}
	status := &v1beta1.ApplicationStatus{Policy: append([]v1beta1.PolicyStatus{}, others...)}
	policy.SetHeld(status, make([]policy.HeldDeletion, 1003))
	if held := policy.HeldIn(status); len(held.Objects) != 1000 || held.Omitted != 3 {
		t.Errorf("%d are listed and %d omitted", len(held.Objects), held.Omitted)
	}
	policy.SetHeld(status, nil)
	if diff := cmp.Diff(others, status.Policy); diff != "" {
		t.Errorf("status.policy (-want +got):\n%s", diff)
	}
}
