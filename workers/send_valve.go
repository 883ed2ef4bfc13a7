package workers

import (
	"context"
	"sync"
	"time"
)

// valve keeps few mails in flight, since each is lost to doubt if the provider
// hangs. It admits one sender, and one more for each call that succeeded in the
// last two round trips. That doubles each round trip while there is demand, and
// closes within one when replies stop, long before the first timeout.
type valve struct {
	most int

	mu        sync.Mutex
	inside    int
	roundTrip time.Duration
	successes []time.Time
	changed   signal
}

// enter waits for room. The caller must then call leave.
func (v *valve) enter(ctx context.Context) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for {
		for len(v.successes) > 0 && time.Since(v.successes[0]) > 2*v.roundTrip {
			v.successes = v.successes[1:]
		}
		if v.inside < min(1+len(v.successes), v.most) {
			v.inside++
			return nil
		}
		if err := v.changed.wait(ctx, &v.mu, time.Hour); err != nil {
			return err
		}
	}
}

func (v *valve) leave() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.inside--
	v.changed.broadcast()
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
	v.changed.broadcast()
}
