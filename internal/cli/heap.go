package cli

import (
	"runtime"
	"runtime/debug"
)

// headStart is less than the heap of a long run on pixels comes to anyway.
const headStart = 96 << 20

// deferCollection puts off collecting garbage until the process holds headStart, and then lets it go on as usual.
// A heap that grows from nothing is collected many times for little gain, and each time holds up every core.
func deferCollection() {
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, headStart))
	runtime.AddCleanup(new(*int), func(struct{}) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}, struct{}{})
}
