package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// minGarbageBytes keeps a small heap from being collected all the time.
const minGarbageBytes = 36 << 20

// tuneGC lets garbage grow to a quarter of the live heap, where Go would let it double the heap. A large heap is nearly all
// cache, so that would double what each Application takes. It does nothing if the user has set GOGC.
func tuneGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(garbagePercent(live[0].Value.Uint64()))
	// The cleanup of an object that nothing refers to runs after the next collection.
	runtime.AddCleanup(new(*int), func(struct{}) { tuneGC() }, struct{}{})
}

func garbagePercent(live uint64) int {
	return int(min(400, max(25, 100*minGarbageBytes/max(live, 1))))
}
