package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// These keep a small or busy process from collecting all the time. Goroutines stand for how much is under way: the watches of
// members and pods, and requests. Each has a stack that every collection must scan.
const (
	minGarbageBytes          = 16 << 20
	garbageBytesPerGoroutine = 24 << 10
)

// tuneGC lets garbage grow to a quarter of the live heap, where Go would let it double the heap. A large heap is nearly all
// cache, so that would double what each Application takes. It does nothing if the user has set GOGC.
func tuneGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(garbagePercent(int64(live[0].Value.Uint64()), runtime.NumGoroutine()))
	// The cleanup of an object that nothing refers to runs after the next collection.
	runtime.AddCleanup(new(*int), func(struct{}) { tuneGC() }, struct{}{})
}

func garbagePercent(live int64, goroutines int) int {
	least := minGarbageBytes + int64(goroutines)*garbageBytesPerGoroutine
	return int(min(400, max(25, 100*least/max(live, 1))))
}
