package send

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/provider"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
)

const (
	// freshFor is how long after the recheck began a call may still start. A
	// sender that was frozen, or kept waiting by the broker, checks again instead.
	freshFor = 10 * time.Second
	// callTimeout is how long after the recheck began a call is cut off, or not even made if the sender froze just short of it.
	callTimeout = 30 * time.Second
	// markLife outlasts any call, with time to settle it.
	markLife = callTimeout + 10*time.Second
)

// handOver sends the mail of a round's readers, in calls of as many mails as are really in flight together.
//
// No reader is mailed twice, because a call carries only readers whom its own commit moved from generated to sending,
// and only that call's results can move them back. If this process dies in between, they end as unknown.
func (d *delivery) handOver(ctx context.Context, c *recheck, began time.Time) error {
	// From the first mark on, stopping halfway would leave readers unknown.
	finishing, cancel := broker.Finishing(ctx)
	defer cancel()
	memory := batchMemories.Get().(*batchMemory)
	defer batchMemories.Put(memory)

	w := write{previous: &attempt{}, batch: &renderedBatch{}}
	for {
		stop := d.prepare(ctx, c, &w, memory)
		held, err := d.commit(finishing, &w)
		if err != nil || held == notMarked { // The previous call is settled, and there is no next.
			return errors.Join(err, stop, ctx.Err())
		}
		// An attempt that is not called has no results, and the next commit puts its readers back.
		if held == markHeld && c.fresh(ctx) {
			d.call(finishing, w.next, began, c.at.Add(callTimeout))
			began = time.Now()
		}
		w.previous = w.next
	}
}

// prepare picks the mail for the next call, and renders a batch if the last is used up.
// It picks none if the round must end, and returns the error, if that is why.
func (d *delivery) prepare(ctx context.Context, c *recheck, w *write, memory *batchMemory) error {
	w.next, w.count = &attempt{token: rand.Text()}, 0
	if w.previous.err != nil {
		return w.previous.err
	}
	// If the provider has slowed down, the later batches get a new recheck.
	onSchedule := w.previous.token == "" || time.Since(c.at) < 2*roundLasts
	if len(w.batch.at) == 0 && len(c.waiting) > 0 && onSchedule && c.fresh(ctx) {
		batch := d.renderBatch(c, memory)
		if err := d.renewPermit(ctx); err != nil {
			return err
		}
		if err := d.charge(ctx, batch); err != nil {
			return err
		}
		w.batch = batch
	}
	if c.fresh(ctx) {
		w.count = min(d.perCall, len(w.batch.at))
	}
	return nil
}

// renewPermit fails if the campaign was stopped while a batch was being rendered.
func (d *delivery) renewPermit(ctx context.Context) error {
	if time.Since(d.permitAt) <= time.Second {
		return nil
	}
	slot, err := d.TakeSlot(ctx, d.Permit, 0, 0)
	if err == nil {
		d.Permit, d.permitAt = slot.Permit, time.Now()
	}
	return err
}

// commit makes the write, takes the next call's mail off the batch, and returns whether that call holds the mark.
func (d *delivery) commit(ctx context.Context, w *write) (markState, error) {
	err := d.updateWithRetry(ctx, func(e *ledger.Entry) bool { return w.apply(e, d.Date, d.Permit, d.Broker.Now()) })
	if err != nil {
		return notMarked, err
	}
	w.batch.at, w.batch.messages, w.batch.ended = w.batch.at[w.count:], w.batch.messages[w.count:], nil
	w.next.endedAt = d.Broker.Now()
	return w.next.markIn(d.Entry), nil
}

// updateWithRetry outlasts a broker's outage, since until the write lands, only this process knows what it did.
func (d *delivery) updateWithRetry(ctx context.Context, edit func(*ledger.Entry) bool) error {
	for failures := 1; ; failures++ {
		err := d.UpdateChunk(ctx, d.Chunk, edit)
		if err == nil || errors.Is(err, ledger.ErrGone) || errors.Is(err, ledger.ErrWentBack) {
			return err
		}
		if call.Sleep(ctx, min(call.Backoff(failures), time.Second)) != nil {
			return err
		}
	}
}

// call hands an attempt's mail to the provider, and keeps the results for the next commit.
func (d *delivery) call(ctx context.Context, a *attempt, prepared, deadline time.Time) {
	calling, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	start := time.Now()
	a.results, a.err = d.provider.Send(calling, a.messages)
	a.endedAt = d.Broker.Now()
	if a.err != nil && slices.ContainsFunc(a.results, func(r provider.Result) bool { return r.Outcome == provider.Unknown }) {
		a.err = &call.InDoubt{Err: a.err}
	}
	d.Metrics.Called(d.breaker.Name, start, a.err)
	d.admission.Observe(ctx, prepared, start, a.err)
	if i := slices.IndexFunc(a.results, func(r provider.Result) bool { return r.Said != "" }); i >= 0 {
		d.Log.Warn("the provider refused or put off a mail", "chunk", d.Key.String(), "reply", a.results[i].Said)
	}
	for i, result := range a.results {
		if a.err == nil && result.Outcome == provider.NotTaken {
			d.deferred[a.at[i]] = true
		}
	}
}
