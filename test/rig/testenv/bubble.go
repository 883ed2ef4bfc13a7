package testenv

import (
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
)

// raceDetector is true in a build with -race.
var raceDetector bool

// Bubble runs test in virtual time, for code that uses the NATS client. Its tests must not be parallel.
func Bubble(t *testing.T, test func(*testing.T)) {
	t.Helper()
	// Two collections empty the pools of the timers that the last bubble left in them.
	runtime.GC()
	runtime.GC()
	// A day is a million timers that each do little. Waking another thread for each, and collecting often, would
	// cost as much again. The race detector gets several threads, so that goroutines really overlap.
	threads := 1
	if raceDetector {
		threads = max(2, runtime.GOMAXPROCS(0))
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	synctest.Test(t, test)
}
