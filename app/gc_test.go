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
