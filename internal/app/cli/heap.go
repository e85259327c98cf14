package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapRoom is about what a long run on pixels would come to hold anyway.
const heapRoom = 160 << 20

// collectSeldom has garbage collected only when the process holds heapRoom, for as long as under half of that is in use.
// Go would collect a small heap many times a second, and each time holds up every core. Call it once.
func collectSeldom() {
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, heapRoom))
	var review func(struct{})
	review = func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		if metrics.Read(live); live[0].Value.Uint64() < heapRoom/2 {
			runtime.AddCleanup(new(*int), review, struct{}{}) // It runs after the next collection.
			return
		}
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
	review(struct{}{})
}
