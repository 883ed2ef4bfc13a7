package send

import (
	"time"

	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/provider"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/internal/store/permit"
)

// attempt is one call to the provider.
type attempt struct {
	token string
	// at and messages are the positions of the readers that the attempt has marked, and their mail.
	at       []int
	messages []*mail.Message
	// results is nil if the provider was not called.
	results []provider.Result
	err     error
	endedAt time.Time
}

// write is the one ledger write between two calls. It settles the previous call, and marks the next.
type write struct {
	previous, next *attempt
	// The next call is to carry the first count messages of batch.
	batch *renderedBatch
	count int
}

// apply makes the write's changes, and reports whether there were any. It may run again, on a newer entry.
func (w *write) apply(e *ledger.Entry, date schedule.Date, p permit.Permit, now time.Time) bool {
	// Settle first: a chunk has one mark, and the previous call holds it.
	settled := w.previous.settle(e)
	ended := w.batch.ended.Apply(e, outcome.Generated, now)
	// Expire before marking, so that an expired reader is never marked.
	expired := e.Expire(date, p, now)
	marked := w.next.mark(e, w.batch, w.count, now)
	// Note charges last, since they are only for the readers who were not marked.
	charged := w.batch.noteCharged(e)
	return settled || ended || expired || marked || charged
}

// markState is what an entry says of an attempt.
type markState int

const (
	notMarked markState = iota // it has no readers, or is settled
	markHeld                   // its readers are sending, and only it may call for them
	markLost                   // its mark ran out, and its readers are unknown until it settles
)

func (a *attempt) markIn(e *ledger.Entry) markState {
	switch {
	case a.token == "":
		return notMarked
	case e.Mark != nil && e.Mark.Token == a.token:
		return markHeld
	case e.LostToken == a.token:
		return markLost
	}
	return notMarked
}

// mark claims the readers of a batch's first messages who are still waiting, unless the chunk is marked already.
func (a *attempt) mark(e *ledger.Entry, b *renderedBatch, count int, now time.Time) bool {
	if e.Mark != nil || e.LostToken == a.token {
		return false
	}
	a.at, a.messages = nil, nil
	for i := range count {
		if p := &e.Readers[b.at[i]]; p.State == outcome.Generated {
			p.Move(outcome.Sending, "", now)
			p.Dropped = b.dropped[b.at[i]]
			b.fingerprinter.Note(e, b.at[i], b.messages[i])
			if items, ok := b.items[b.at[i]]; ok && e.WriteBack {
				e.KeepItems(b.at[i], items)
			}
			a.at, a.messages = append(a.at, b.at[i]), append(a.messages, b.messages[i])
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
	switch a.markIn(e) {
	case markHeld:
		e.Mark = nil
	case markLost:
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
