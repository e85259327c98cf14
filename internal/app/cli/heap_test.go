package cli

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

// A limit that outlived a heap's growth past it would have the collector run without a pause.
func TestALargeHeapIsCollectedAsUsual(t *testing.T) {
	usual := debug.SetMemoryLimit(-1)
	collectSeldom()
	runtime.GC()
	if got := debug.SetMemoryLimit(-1); got != min(usual, heapRoom) {
		t.Fatalf("a small heap has the limit %d", got)
	}
	large := make([]byte, heapRoom)
	for deadline := time.Now().Add(time.Minute); debug.SetMemoryLimit(-1) != usual; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the limit was never lifted")
		}
	}
	runtime.KeepAlive(large)
}
