package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// delayFirstCollection lets the heap reach 16 MB, not 4, before the first
// collection, which cost a short report a quarter of its time. Later ones come
// as usual, so long commands use no more memory.
func delayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// collectLessOften suits a pass over a match, which keeps little of what it allocates: with
// a small heap the collector would take a tenth of its time. It returns a function that undoes it.
func collectLessOften() (restore func()) {
	// The collector runs when the heap has doubled. These pages are never touched, so they take no memory.
	ballast := make([]byte, max(runtime.GOMAXPROCS(0)*8, 32)<<20)
	return func() { runtime.KeepAlive(ballast) }
}
