package chaos_test

import (
	"context"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"mizzen.dev/mizzen/test/testenv"
)

const (
	// sequencesOfVelaCore is how many it is given, beside those that Mizzen gets wrong. It needs far more time for each.
	sequencesOfVelaCore = 48
	// velaCorePatience is many of its resyncs, which are when it repairs.
	velaCorePatience = 30 * time.Second
)

// velaCore goes through the same sequences as Mizzen.
type velaCore struct {
	stage        *stage
	tried, right atomic.Int32
}

// startVelaCore returns nil if the environment names no binary.
func startVelaCore(t *testing.T) *velaCore {
	binary := os.Getenv(testenv.VelaCoreVariable)
	if binary == "" {
		return nil
	}
	v := &velaCore{stage: newStage(t)}
	v.stage.isVelaCore = true
	v.stage.manager = env.Launch(t, binary, v.stage.access, "--application-re-sync-period=3s", "--max-workflow-wait-backoff-time=2",
		"--kube-api-qps=400", "--kube-api-burst=600", "--ignore-definition-without-controller-version")
	t.Cleanup(func() {
		t.Logf("vela-core has kept the contract in %d of %d sequences", v.right.Load(), v.tried.Load())
		if v.tried.Load() >= sequencesOfVelaCore && v.right.Load() == 0 {
			t.Error("vela-core has got none right, so it was not set up to work")
		}
	})
	return v
}

func (v *velaCore) compare(t *testing.T, mizzenIsRight bool, run func(*testing.T, *stage)) {
	v.tried.Add(1)
	t.Run("vela-core", func(t *testing.T) {
		run(t, v.stage)
		v.right.Add(1)
		if !mizzenIsRight {
			t.Error("this is a regression: vela-core keeps the contract here")
		}
	})
}

// eventuallyOrSkip ends a sequence that vela-core gets wrong, which is no failure of ours.
func (s *scene) eventuallyOrSkip(what string, check func() error) {
	s.Helper()
	var last error
	if wait.PollUntilContextTimeout(s.Context(), 200*time.Millisecond, velaCorePatience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}) != nil {
		s.Skipf("vela-core: waited %s for %s: %.300v", velaCorePatience, what, last)
	}
}
