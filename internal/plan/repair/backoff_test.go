package repair_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/plantest"
	"mizzen.dev/mizzen/internal/plan/repair"
)

func TestRepairsThatDoNotLastAreSpacedOut(t *testing.T) {
	var backoff repair.Backoff
	drift, now := repair.Drift{Object: inventory.KeyOf(plantest.Entry("Deployment/web")), Field: "spec.replicas"}, time.Unix(0, 0)
	var waits []int
	for range 10 {
		waited := 0
		for ; backoff.PutsOff(drift, "hpa", now); now = now.Add(time.Second) {
			waited++
		}
		waits = append(waits, waited)
		backoff.Repaired(drift, now, 10*time.Second)
	}
	if want := []int{0, 0, 0, 0, 0, 1, 2, 4, 8, 10}; !slices.Equal(want, waits) {
		t.Errorf("the waits are %v seconds, want %v", waits, want)
	}
	if backoff.PutsOff(repair.Drift{Object: drift.Object, Field: "spec.paused"}, "", now) {
		t.Error("another field is put off too")
	}
	if message, _ := backoff.Describe(now); !strings.Contains(message, `spec.replicas keeps being changed by "hpa"`) {
		t.Errorf("the message is %q", message)
	}

	now = now.Add(2 * time.Minute)
	message, _ := backoff.Describe(now)
	backoff.Repaired(drift, now, 10*time.Second)
	if message != "" || backoff.PutsOff(drift, "hpa", now) {
		t.Errorf("a repair that has lasted is still counted: %q", message)
	}
}
