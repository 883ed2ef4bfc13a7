package send

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheInFlightLimitRisesWithRepliesAndFallsWithoutThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const roundTrip, timeout = time.Second, 30 * time.Second
		l := &inFlightLimit{most: 16}
		ctx, stop := context.WithCancel(t.Context())
		var inFlight atomic.Int32
		var hanging atomic.Bool
		var senders sync.WaitGroup
		for range 50 {
			senders.Go(func() {
				for ctx.Err() == nil && l.enter(ctx) == nil {
					inFlight.Add(1)
					if hanging.Load() {
						time.Sleep(timeout)
					} else {
						time.Sleep(roundTrip)
						l.succeeded(roundTrip)
					}
					inFlight.Add(-1)
					l.leave()
				}
			})
		}
		var got []int32
		time.Sleep(roundTrip / 2)
		for range 8 {
			got = append(got, inFlight.Load())
			time.Sleep(roundTrip)
		}
		if got[0] != 1 || got[2] < 4 || got[5] != 16 || slices.Max(got) != 16 {
			t.Errorf("in each round trip %v calls were in flight, want 1, doubling up to 16", got)
		}
		hanging.Store(true)
		time.Sleep(timeout + 2*roundTrip)
		if got := inFlight.Load(); got != 1 {
			t.Errorf("after the calls timed out, %d more went to a provider that hangs", got)
		}
		stop()
		senders.Wait()
	})
}

func TestASenderThatWaitedForItsSlotIsTurnedBackIfRepliesStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const roundTrip = time.Second
		l := &inFlightLimit{most: 16}
		l.succeeded(roundTrip)
		if err := errors.Join(l.enter(t.Context()), l.enter(t.Context())); err != nil || !l.startCalls() {
			t.Fatalf("two senders did not get in after a reply: %v", err)
		}
		time.Sleep(3 * roundTrip)
		if l.startCalls() {
			t.Error("the second passed while the first had no reply")
		}
		l.endCalls()
		if !l.startCalls() {
			t.Error("the second did not pass with nothing in flight")
		}
	})
}
