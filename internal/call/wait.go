// Package call owns how any dependency is called: how long to wait after a failure, how to sit out an outage,
// and how to find the one bad element of a batch. It knows nothing of what is being called.
package call

import (
	"context"
	"sync"
	"time"
)

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Backoff returns how long to wait after so many failures in a row.
func Backoff(failures int) time.Duration {
	return min(125*time.Millisecond<<min(failures, 10), 30*time.Second)
}

// Throttled is the error of a dependency that said how long to wait before the next call.
type Throttled struct {
	Wait time.Duration
	Err  error
}

func (t *Throttled) Error() string { return t.Err.Error() }
func (t *Throttled) Unwrap() error { return t.Err }

// Signal is a sync.Cond whose wait can time out and be cancelled.
type Signal struct{ waiters chan struct{} }

// Wait unlocks mu until the next Broadcast, or until longest has passed.
func (s *Signal) Wait(ctx context.Context, mu *sync.Mutex, longest time.Duration) error {
	if s.waiters == nil {
		s.waiters = make(chan struct{})
	}
	woken, timer := s.waiters, time.NewTimer(longest)
	defer timer.Stop()
	mu.Unlock()
	defer mu.Lock()
	select {
	case <-woken:
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Broadcast wakes every waiter. The caller must hold the lock that they gave to Wait.
func (s *Signal) Broadcast() {
	if s.waiters != nil {
		close(s.waiters)
		s.waiters = nil
	}
}
