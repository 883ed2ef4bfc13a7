package ledger

import (
	"slices"
	"time"

	"daybreak.email/daybreak/internal/model/outcome"
)

// Counts sums up some readers.
type Counts struct {
	Selected int32 `json:"selected,omitempty"`
	// Generated counts the readers who ever had items.
	Generated int32 `json:"generated,omitempty"`
	// ToGenerate and ToSend count the unfinished readers by the stage that they wait for.
	ToGenerate int32 `json:"toGenerate,omitempty"`
	ToSend     int32 `json:"toSend,omitempty"`
	Sent       int32 `json:"sent,omitempty"`
	Late       int32 `json:"late,omitempty"`
	// Shortened counts the sent readers whose mail had items dropped to fit, and Dropped those items.
	Shortened int32 `json:"shortened,omitempty"`
	Dropped   int64 `json:"dropped,omitempty"`
	// Owed counts the readers whose outcome is still to be written back.
	Owed int32 `json:"owed,omitempty"`
	// Ended counts the other finished readers, by "state/reason".
	Ended map[string]int32 `json:"ended,omitempty"`
	// Seen counts the readers with each bit of Seen up to Unsubscribed, lowest first.
	Seen [6]int32 `json:"seen,omitzero"`
	// Blocked counts the sent readers whose mail was blocked, and is not known to have arrived.
	Blocked int32 `json:"blocked,omitempty"`
}

// Add adds other counts so many times; -1 takes them away.
func (c *Counts) Add(other *Counts, times int32) {
	c.Selected += times * other.Selected
	c.Generated += times * other.Generated
	c.ToGenerate += times * other.ToGenerate
	c.ToSend += times * other.ToSend
	c.Sent += times * other.Sent
	c.Late += times * other.Late
	c.Shortened += times * other.Shortened
	c.Dropped += int64(times) * other.Dropped
	c.Blocked += times * other.Blocked
	c.Owed += times * other.Owed
	for key, n := range other.Ended {
		c.end(key, times*n)
	}
	for bit, n := range other.Seen {
		c.Seen[bit] += times * n
	}
}

func (c *Counts) end(key string, n int32) {
	if c.Ended == nil {
		c.Ended = map[string]int32{}
	}
	if c.Ended[key] += n; c.Ended[key] == 0 {
		delete(c.Ended, key)
	}
}

// Unfinished counts the readers who have no outcome yet.
func (c *Counts) Unfinished() int64 { return int64(c.ToGenerate + c.ToSend) }

// Tally rides in an entry's header, so that the scheduler need not read the entry.
type Tally struct {
	Counts
	Cohort int `json:"cohort"`
	// Next is nil once the chunk is finished.
	Next *Next `json:"next,omitempty"`
}

// Next is what the sweep needs to know of an unfinished chunk.
type Next struct {
	// GenerateBy and SendAt are when each stage should be done with the chunk.
	GenerateBy time.Time `json:"generateBy"`
	SendAt     time.Time `json:"sendAt"`
	Opens      time.Time `json:"opens"`
	Expires    time.Time `json:"expires"`
	// MarkDeadline is zero unless a sender holds a mark.
	MarkDeadline time.Time `json:"markDeadline,omitzero"`
	// Digest is the lowest sequence of the replies that the chunk still needs, or 0.
	Digest   uint64   `json:"digest,omitempty"`
	Deferral Deferral `json:"deferral,omitzero"`
}

// Tally sums up an entry.
func (e *Entry) Tally() Tally {
	t := Tally{Cohort: e.Cohort}
	t.Selected, t.Owed = int32(len(e.Readers)), int32(len(e.Owed()))
	for _, p := range e.Readers {
		switch p.State {
		case outcome.Selected:
			t.ToGenerate++
		case outcome.Generated, outcome.Sending:
			t.ToSend++
		case outcome.Sent:
			t.Sent++
			t.Blocked += count(p.Seen&(Blocked|Bounced|arrived) == Blocked)
			t.Late += count(p.Late)
			t.Shortened += count(p.Dropped > 0)
			t.Dropped += int64(p.Dropped)
		default:
			t.end(outcome.Key(p.State, p.Reason), 1)
		}
		t.Generated += count(p.HadItems)
		for bit := range t.Seen {
			t.Seen[bit] += int32(p.Seen >> bit & 1)
		}
	}
	if t.Unfinished() == 0 {
		return t
	}
	t.Next = &Next{
		GenerateBy: e.Generate.To, SendAt: e.SendAt, Opens: e.Opens, Expires: e.Expires, Deferral: e.Deferral(),
	}
	if e.Mark != nil {
		t.Next.MarkDeadline = e.Mark.Deadline
	}
	if t.ToSend > 0 && len(e.Digests) > 0 {
		t.Next.Digest = slices.Min(e.Digests)
	}
	return t
}

func count(yes bool) int32 {
	if yes {
		return 1
	}
	return 0
}
