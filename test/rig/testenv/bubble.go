package testenv

import (
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
)

// Bubble runs test in virtual time, for code that uses the NATS client. Its tests must not be parallel.
func Bubble(t *testing.T, test func(*testing.T)) {
	t.Helper()
	// Two collections empty the pools of the timers that the last bubble left in them.
	runtime.GC()
	runtime.GC()
	// A day is a million timers that each do little. Waking another thread for each, and collecting often, would cost as much again.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	synctest.Test(t, test)
}
