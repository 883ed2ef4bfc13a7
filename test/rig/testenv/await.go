package testenv

import (
	"context"
	"testing"
	"time"
)

// Patience bounds a wait in real time. It is long, since the cores may be shared.
const Patience = 3 * time.Minute

// Often is how often to ask a question that costs little.
const Often = 20 * time.Millisecond

// Poll asks holds at an interval until it is true, and reports whether that happened before ctx ended.
func Poll(ctx context.Context, every time.Duration, holds func() bool) bool {
	for !holds() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(every):
		}
	}
	return true
}

// PollFor is Poll with a time limit.
func PollFor(limit, every time.Duration, holds func() bool) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return Poll(ctx, every, holds)
}

// Await waits until holds is true, and ends the test if Patience runs out first.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !PollFor(Patience, Often, holds) {
		t.Fatalf("gave up waiting for %s", what)
	}
}
