package value

import (
	"runtime"
	"runtime/metrics"
)

// Reclaim says that a copy of a message has been let go. Each stage of a call makes one, and the collector would let
// several lie before it ran. So it is run now, if the copy is large beside the heap.
//
// Without this, the peak memory for "a 10 MiB result, as evidence" in `make bench` is over half as high again.
func Reclaim(size int) {
	const least, mostHeapPerByte = 4 << 20, 8
	if size < least {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() < uint64(size)*mostHeapPerByte {
		runtime.GC()
	}
}
