package send

import (
	"context"
	"sync"
	"time"

	"daybreak.email/daybreak/internal/call"
)

// valve keeps few mails in flight, since each is lost to doubt if the provider
// hangs. It admits one sender, and one more for each call that succeeded in the
// last two round trips. That doubles each round trip while there is demand, and
// closes within one when replies stop, long before the first timeout.
type valve struct {
	most int

	mu        sync.Mutex
	inside    int // Senders that hold a rate slot, or wait for one.
	calling   int // Those of them that are past their wait.
	roundTrip time.Duration
	successes []time.Time
	changed   call.Signal
}

// enter waits for room. The caller must then call leave.
func (v *valve) enter(ctx context.Context) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for v.inside >= v.width() {
		if err := v.changed.Wait(ctx, &v.mu, time.Hour); err != nil {
			return err
		}
	}
	v.inside++
	return nil
}

// pass reports whether a sender that has entered, and then waited for its rate
// slot, still has room. If so, it must call passed when its calls have ended.
func (v *valve) pass() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.calling >= v.width() {
		return false
	}
	v.calling++
	return true
}

func (v *valve) passed() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.calling--
}

func (v *valve) width() int {
	for len(v.successes) > 0 && time.Since(v.successes[0]) >= 2*v.roundTrip {
		v.successes = v.successes[1:]
	}
	return min(1+len(v.successes), v.most)
}

func (v *valve) leave() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.inside--
	v.changed.Broadcast()
}

// succeeded notes a call that the provider answered, and how long it took with its preparation.
func (v *valve) succeeded(took time.Duration) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.roundTrip == 0 {
		v.roundTrip = took
	}
	v.roundTrip += (took - v.roundTrip) / 8
	v.successes = append(v.successes[max(0, len(v.successes)-v.most):], time.Now())
	v.changed.Broadcast()
}

// callsIn returns how many calls in a row fit in some time, or 0 if none has succeeded lately.
func (v *valve) callsIn(span time.Duration) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.width() == 1 {
		return 0
	}
	return int(span / v.roundTrip)
}
