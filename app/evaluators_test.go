package app

import (
	"runtime/debug"
	"testing"
)

func TestTheHeapLimitIsWhatTheEvaluatorsLeave(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	t.Setenv("GOMEMLIMIT", "")
	for reserved, want := range map[int64]int64{128 << 20: 772 << 20, 512 << 20: 388 << 20, 900 << 20: 250 << 20} {
		heapLimiter(1000 << 20)(reserved)
		if got := debug.SetMemoryLimit(-1); got != want {
			t.Errorf("with %d MiB reserved the limit is %d MiB, want %d", reserved>>20, got>>20, want>>20)
		}
	}
	if heapLimiter(0) != nil {
		t.Error("a container without a limit gets one")
	}
	t.Setenv("GOMEMLIMIT", "300MiB")
	if heapLimiter(1000<<20) != nil {
		t.Error("the user's GOMEMLIMIT is overridden")
	}
}
