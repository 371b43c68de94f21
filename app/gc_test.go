package app

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"testing"

	"mizzen.dev/mizzen/test/testenv"
)

func TestTheCollectorFollowsTheLiveHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	tuneGC()
	await := func(what string, holds func(percent uint64) bool) {
		testenv.Eventually(t, what, func() error {
			runtime.GC()
			percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(percent)
			if !holds(percent[0].Value.Uint64()) {
				return fmt.Errorf("it is %d%%", percent[0].Value.Uint64())
			}
			return nil
		})
	}
	ballast := make([]byte, 200<<20)
	await("a quarter of a large heap", func(percent uint64) bool { return percent == 25 })
	runtime.KeepAlive(ballast)
	await("more of a small one", func(percent uint64) bool { return percent > 50 })
}

func TestHowMuchGarbageIsAllowed(t *testing.T) {
	for name, tc := range map[string]struct{ liveMiB, goroutines, percent int }{
		"at the start":                {1, 10, 400},
		"a small cache":               {40, 1024, 100},
		"a large cache":               {400, 1024, 25},
		"the same, with many members": {400, 6144, 40},
	} {
		if got := garbagePercent(int64(tc.liveMiB)<<20, tc.goroutines); got != tc.percent {
			t.Errorf("%s: got %d%%, want %d%%", name, got, tc.percent)
		}
	}
}
