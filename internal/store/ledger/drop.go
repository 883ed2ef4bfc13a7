package ledger

import (
	"time"

	"daybreak.email/daybreak/internal/model/outcome"
)

// Drop notes that the provider discarded a mail that it had taken, and reports whether that was news.
// The reader ends as Failed, or as Skipped if they rightly got no mail.
func (e *Entry) Drop(at int, to outcome.State, reason outcome.Reason, when time.Time) bool {
	p := &e.Readers[at]
	handedOver := p.State == outcome.Sending || p.State == outcome.Sent || p.State == outcome.Unknown
	// A resend has the same ref, so a repeat of an earlier event must not undo it.
	if !handedOver || when.Unix() <= p.DiscardedAt || p.Seen&arrived != 0 {
		return false
	}
	p.Move(to, reason, when)
	p.DiscardedAt, p.Late, p.Seen = when.Unix(), false, 0
	delete(e.Items, at)
	return true
}

// arrived holds the events that only a mail which reached its reader can have.
const arrived = Delivered | Opened | Clicked

// discarded reports whether the reader's outcome is the one that Drop gave.
func (p *Progress) discarded() bool {
	return p.DiscardedAt != 0 && p.At == p.DiscardedAt && (p.State == outcome.Failed || p.State == outcome.Skipped)
}
