package send

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/model/outcome"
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

// attempt is one call to the provider.
type attempt struct {
	token string
	// at and messages are the readers that the attempt has marked, and their mail.
	at       []int
	messages []*mail.Message
	// results is nil if the provider was not called.
	results []provider.Result
	err     error
	endedAt time.Time
}

// handOver renders, marks, calls and settles, for as many mails at a time as are really
// in flight together. One write settles a call and marks the next.
func (d *delivery) handOver(ctx context.Context, c *recheck, began time.Time) error {
	// From the first mark on, stopping halfway would leave readers unknown.
	finishing, cancel := broker.Finishing(ctx)
	defer cancel()
	fresh := func() bool { return ctx.Err() == nil && time.Since(c.at) < freshFor }

	room := batches.Get().(*batch)
	defer batches.Put(room)
	previous, l := &attempt{}, &letters{}
	for {
		next, stop := &attempt{token: rand.Text()}, previous.err
		// If the provider has slowed down, the later batches get a new recheck.
		prompt := previous.token == "" || time.Since(c.at) < 2*roundLasts
		if stop == nil && len(l.at) == 0 && len(c.waiting) > 0 && prompt && fresh() {
			l, stop = d.nextLetters(ctx, c, room)
		}
		count := min(d.perCall, len(l.at))
		if stop != nil || !fresh() {
			count = 0
		}
		err := d.insist(finishing, func(e *ledger.Entry) bool {
			now := d.Broker.Now()
			changed := []bool{previous.settle(e), l.ended.Apply(e, outcome.Generated, now), e.Expire(d.Date, d.Permit, now), next.mark(e, l, count, now), l.noteCharged(e)}
			return slices.Contains(changed, true)
		})
		marked := d.Mark != nil && d.Mark.Token == next.token
		if err != nil || (!marked && d.LostToken != next.token) {
			return errors.Join(err, stop, ctx.Err())
		}
		l.at, l.messages, l.ended = l.at[count:], l.messages[count:], nil
		next.endedAt, previous = d.Broker.Now(), next
		if marked && fresh() {
			d.call(finishing, next, began, c.at.Add(callTimeout))
			began = time.Now()
		}
	}
}

// insist retries a write through a broker's outage: until it lands, only this process knows what it did.
func (d *delivery) insist(ctx context.Context, edit func(*ledger.Entry) bool) error {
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

func (d *delivery) call(ctx context.Context, a *attempt, began, deadline time.Time) {
	calling, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	start := time.Now()
	a.results, a.err = d.provider.Send(calling, a.messages)
	a.endedAt = d.Broker.Now()
	d.Metrics.Called(d.breaker.Name, start, a.err)
	d.breaker.Observe(ctx, start, a.err)
	if i := slices.IndexFunc(a.results, func(r provider.Result) bool { return r.Said != "" }); i >= 0 {
		d.Log.Warn("the provider refused or put off a mail", "chunk", d.Key.String(), "reply", a.results[i].Said)
	}
	if a.err != nil {
		return
	}
	d.lastCall.Store(int64(time.Since(start)))
	d.valve.succeeded(time.Since(began))
	for i, result := range a.results {
		if result.Outcome == provider.NotTaken {
			d.deferred[a.at[i]] = true
		}
	}
}

// mark claims the readers of the first letters who are still waiting, unless the chunk is marked already.
func (a *attempt) mark(e *ledger.Entry, l *letters, count int, now time.Time) bool {
	if e.Mark != nil || e.LostToken == a.token {
		return false
	}
	a.at, a.messages = nil, nil
	for i := range count {
		if p := &e.Readers[l.at[i]]; p.State == outcome.Generated {
			p.Move(outcome.Sending, "", now)
			p.Dropped = l.dropped[l.at[i]]
			l.fingerprinter.Note(e, l.at[i], l.messages[i])
			if items, ok := l.items[l.at[i]]; ok && e.WriteBack {
				e.KeepItems(l.at[i], items)
			}
			a.at, a.messages = append(a.at, l.at[i]), append(a.messages, l.messages[i])
		}
	}
	if len(a.at) > 0 {
		e.Mark = &ledger.Mark{Token: a.token, Deadline: now.Add(markLife)}
	}
	return e.Mark != nil
}

// settle writes down the attempt's results. If its mark ran out meanwhile, the truth replaces unknown.
func (a *attempt) settle(e *ledger.Entry) bool {
	marked := ledger.Progress{State: outcome.Sending}
	switch {
	case a.token == "":
		return false
	case e.Mark != nil && e.Mark.Token == a.token:
		e.Mark = nil
	case e.LostToken == a.token:
		e.LostToken, marked = "", ledger.Progress{State: outcome.Unknown, Reason: outcome.ReasonSenderLost}
	default:
		return false
	}
	for i, at := range a.at {
		p := &e.Readers[at]
		if p.State != marked.State || p.Reason != marked.Reason {
			continue
		}
		var result provider.Result
		if a.results != nil {
			result = a.results[i]
		}
		switch result.Outcome {
		case provider.Sent:
			p.Move(outcome.Sent, "", a.endedAt)
			p.Late = a.endedAt.After(e.Target)
		case provider.Failed:
			p.Move(outcome.Failed, result.Reason, a.endedAt)
		case provider.Unknown:
			p.Move(outcome.Unknown, result.Reason, a.endedAt)
		case provider.NotTaken:
			p.Move(outcome.Generated, "", a.endedAt)
			if a.results != nil && a.err == nil {
				p.Tries++
			}
		}
	}
	return true
}
