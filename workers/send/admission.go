package send

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/store/permit"
)

const (
	// sendSlice is how much of the rate limit one round usually takes, so that no second sees much more than its share.
	sendSlice = 100 * time.Millisecond
	// roundLasts is how long the calls of one round may be expected to take, if it is more than a batch.
	// A round holds all its readers meanwhile, so with maxHeld this allows 9,600 mails a second or more.
	roundLasts = 250 * time.Millisecond
	// maxHeld bounds the readers whose mail one replica holds in memory.
	maxHeld = 24 * campaign.Batch
)

// admission decides when a round may start, and with how many readers.
type admission interface {
	// Admit waits until some of the waiting readers may be sent, and runs round, during which they count as in flight.
	// It returns nil without running round if the provider stopped answering meanwhile: the caller then asks again.
	Admit(ctx context.Context, p permit.Permit, waiting int, round func(grant) error) error
	// Observe hears how a call to the provider ended. Its mail had been in preparation since prepared.
	Observe(ctx context.Context, prepared, called time.Time, err error)
}

// grant is what one round may send.
type grant struct {
	permit.Slot
	// probe is true if the round's one mail tests whether an outage has ended.
	probe bool
}

// limits is the admission that asks, in turn, the breaker, the bounds on memory and on calls, and the rate limit.
type limits struct {
	breaker  *call.Breaker
	held     *semaphore.Weighted
	inFlight *inFlightLimit
	takeSlot func(ctx context.Context, p permit.Permit, readers int, longest time.Duration) (permit.Slot, error)
	perCall  int
	// lastCall is how long the provider took over the last call that it answered.
	lastCall atomic.Int64
}

func (l *limits) Admit(ctx context.Context, p permit.Permit, waiting int, round func(grant) error) error {
	probe, err := l.breaker.Await(ctx)
	if err != nil {
		return err
	}
	defer l.breaker.Release(probe)
	readers := min(waiting, roundSize(l.perCall*l.inFlight.callsIn(roundLasts), float64(p.PerSecond)))
	if probe { // If this is lost too, it costs one reader.
		readers = 1
	}
	if err := l.held.Acquire(ctx, int64(readers)); err != nil {
		return err
	}
	defer l.held.Release(int64(readers))
	if err := l.inFlight.enter(ctx); err != nil {
		return err
	}
	defer l.inFlight.leave()
	// The provider may have failed during any wait, so look before taking a rate slot, and again after it.
	outage := func() bool { return !probe && l.breaker.Down() }
	if outage() {
		return nil
	}
	slot, err := l.takeSlot(ctx, p, readers, rateSlice(time.Duration(l.lastCall.Load()), l.inFlight.most))
	if err != nil || outage() || !l.inFlight.startCalls() {
		return err
	}
	defer l.inFlight.endCalls()
	return round(grant{Slot: slot, probe: probe})
}

func (l *limits) Observe(ctx context.Context, prepared, called time.Time, err error) {
	l.breaker.Observe(ctx, called, err)
	if err == nil {
		l.lastCall.Store(int64(time.Since(called)))
		l.inFlight.succeeded(time.Since(prepared))
	}
}

// roundSize returns how many readers to recheck together, given how many the provider takes in roundLasts.
// A quick provider gets several batches in a round, where one write settles a call and marks the next.
func roundSize(providerTakes int, perSecond float64) int {
	if perSecond > 0 {
		providerTakes = min(providerTakes, int(perSecond*sendSlice.Seconds()))
	}
	return max(providerTakes, campaign.Batch)
}

// rateSlice returns how much of the rate limit a round takes. Where few calls may run at
// once and each is slow, as over SMTP, sendSlice for each would not reach the limit.
func rateSlice(lastCall time.Duration, calls int) time.Duration {
	return min(max(sendSlice, lastCall*3/2/time.Duration(calls)), time.Second)
}
