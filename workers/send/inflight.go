package send

import (
	"context"
	"sync"
	"time"

	"daybreak.email/daybreak/internal/call"
)

// inFlightLimit keeps few mails in flight, since each ends as unknown if the provider hangs. It admits one sender,
// and one more for each call that succeeded in the last two round trips. So it doubles each round trip while there
// is demand, and falls to one as soon as replies stop, long before the first timeout.
type inFlightLimit struct {
	most int

	mu        sync.Mutex
	inside    int // Senders that hold a rate slot, or wait for one.
	calling   int // Those of them that are past their wait.
	roundTrip time.Duration
	successes []time.Time
	changed   call.Signal
}

// enter waits until the sender is within the limit. The caller must then call leave.
func (l *inFlightLimit) enter(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.inside >= l.limit() {
		if err := l.changed.Wait(ctx, &l.mu, time.Hour); err != nil {
			return err
		}
	}
	l.inside++
	return nil
}

// startCalls reports whether a sender that has entered, and then waited for its rate
// slot, is still within the limit. If so, it must call endCalls afterwards.
func (l *inFlightLimit) startCalls() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.calling >= l.limit() {
		return false
	}
	l.calling++
	return true
}

func (l *inFlightLimit) endCalls() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calling--
}

func (l *inFlightLimit) limit() int {
	for len(l.successes) > 0 && time.Since(l.successes[0]) >= 2*l.roundTrip {
		l.successes = l.successes[1:]
	}
	return min(1+len(l.successes), l.most)
}

func (l *inFlightLimit) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inside--
	l.changed.Broadcast()
}

// succeeded notes a call that the provider answered, and how long it took with its preparation.
func (l *inFlightLimit) succeeded(took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.roundTrip == 0 {
		l.roundTrip = took
	}
	l.roundTrip += (took - l.roundTrip) / 8
	l.successes = append(l.successes[max(0, len(l.successes)-l.most):], time.Now())
	l.changed.Broadcast()
}

// callsIn returns how many calls in a row fit in some time, or 0 if none has succeeded lately.
func (l *inFlightLimit) callsIn(span time.Duration) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limit() == 1 {
		return 0
	}
	return int(span / l.roundTrip)
}
