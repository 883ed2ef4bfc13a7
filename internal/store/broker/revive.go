package broker

import (
	"context"
	"errors"
	"time"
)

// longestElection is far longer than a stream takes to replace a leader.
const longestElection = 20 * time.Second

// dropDeadState deletes the state stream if it stays without a leader while the
// ledger has one. After all its servers have restarted, a stream in memory
// elects nobody until every one of them is back, and one may never be.
func (b *Broker) dropDeadState(ctx context.Context) error {
	led := func(s *Store) error {
		if _, err := s.Get(ctx, "leader"); !errors.Is(err, ErrNotFound) {
			return err
		}
		return nil
	}
	err := led(b.State)
	if err == nil || led(b.Ledger) != nil {
		b.leaderlessAt = time.Time{}
		return err
	}
	if b.leaderlessAt.IsZero() {
		b.leaderlessAt = time.Now()
	}
	if time.Since(b.leaderlessAt) < longestElection {
		return err
	}
	b.leaderlessAt = time.Time{}
	// Either way it is an error, so that the streams are configured again.
	return errors.Join(err, b.js.DeleteStream(ctx, b.streamName("state")))
}
