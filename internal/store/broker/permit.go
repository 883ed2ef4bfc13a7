package broker

import (
	"context"
	"errors"
	"reflect"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/schedule"
)

// How long a worker trusts the terms, and the broker's time, that it has read.
const (
	termsLife = 250 * time.Millisecond
	clockLife = 10 * time.Second
)

// ErrHeld means that the stage may not work just now.
var ErrHeld = errors.New("the stage is on hold")

// Permit are the scheduler's permission for a stage to work: no terms, no send.
// They live in the broker's memory, so after a restart, which may have been a
// restore, nothing moves until the scheduler has checked the ledger.
type Permit struct {
	// Since is the ledger's identity: the time from which it is known to be whole.
	Since time.Time `json:"since"`
	// Floor is a sequence that the ledger has reached. A write that lands at or below it proves a restore.
	Floor uint64 `json:"floor"`
	// Held stops the stage.
	Held bool `json:"held,omitempty"`
	// PerSecond is the rate limit, or 0.
	PerSecond int32 `json:"perSecond,omitempty"`
	// Cancelled dates get no more mail.
	Cancelled []schedule.Date `json:"cancelled,omitempty"`
	// Withheld dates get no mail for readers who are entered from now on: see ledger.Identity.
	Withheld []schedule.Date `json:"withheld,omitempty"`
	// Safety holds the daily limits, and Mailed how much of them each open date is known to have used.
	Safety v1alpha1.Safety         `json:"safety,omitzero"`
	Mailed map[schedule.Date]int64 `json:"mailed,omitempty"`
}

// control is the one value that a stage's workers take turns at.
type control struct {
	Permit
	// Free is the start of the first time slice that nobody has reserved.
	Free time.Time `json:"free,omitzero"`
	// Doubted is set by a worker that saw the ledger go backwards.
	Doubted bool `json:"doubted,omitempty"`
	// Full is set by whoever found the broker out of storage: see KeepRoom.
	Full bool `json:"full,omitempty"`
}

func controlKey(stage campaign.Role) string { return "control." + string(stage) }

// SetPermit publishes a stage's terms, and reports whether a worker doubts the ledger that they name.
func (b *Broker) SetPermit(ctx context.Context, stage campaign.Role, terms Permit) (doubted bool, err error) {
	c, err := Change(ctx, b.State, controlKey(stage), func(c *control) bool {
		if c.Since.After(terms.Since) || reflect.DeepEqual(c.Permit, terms) {
			return false
		}
		if !c.Since.Equal(terms.Since) {
			c.Doubted = false
		}
		c.Permit = terms
		return true
	})
	return c.Doubted && c.Since.Equal(terms.Since), err
}

// Doubt stops every stage until the scheduler has dealt with a ledger that went backwards.
func (b *Broker) Doubt(ctx context.Context, since time.Time) error {
	return b.flag(ctx, campaign.Stages, func(c *control) bool {
		c.Doubted = true
		return c.Since.Equal(since)
	})
}

// Hold stops generating and sending until a scheduler sets terms again.
func (b *Broker) Hold(ctx context.Context) error {
	return b.flag(ctx, []campaign.Role{campaign.Send, campaign.Generate}, func(c *control) bool {
		was := c.Held
		c.Held = true
		return !was
	})
}

// flag edits some stages' controls, and gives no stage leave to work that had none.
func (b *Broker) flag(ctx context.Context, stages []campaign.Role, edit func(*control) bool) error {
	var errs []error
	for _, stage := range stages {
		_, err := Change(ctx, b.State, controlKey(stage), func(c *control) bool {
			c.Held = c.Held || c.Since.IsZero()
			return edit(c)
		})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Pacer is one process's access to a stage's terms and rate slots.
type Pacer struct {
	broker *Broker
	key    string
	// empties is true for a role that goes on while the broker is full.
	empties bool
	// turn is held while reserving a slice and waiting for it. With one slice
	// a process outstanding, a hold or a new limit takes effect at once.
	turn chan struct{}

	last     control
	sequence uint64
	readAt   time.Time
	clockAt  time.Time
}

// Pacer returns a Pacer for a role.
func (b *Broker) Pacer(role campaign.Role) *Pacer {
	p := &Pacer{broker: b, key: controlKey(role), turn: make(chan struct{}, 1)}
	if role == campaign.Feedback { // Like the shard stage, it needs the ledger checked, and goes on while the campaign is suspended.
		p.key, p.empties = controlKey(campaign.Shard), true
	}
	return p
}

// Slot is leave to work on some readers.
type Slot struct {
	Permit
	Readers int
	// Span is the time slice that was reserved. It is empty if there is no limit.
	schedule.Span
}

// Await returns the terms as soon as they let the stage work.
func (p *Pacer) Await(ctx context.Context) (Permit, error) {
	for {
		slot, err := p.Take(ctx, 0, 0)
		if !errors.Is(err, ErrHeld) {
			return slot.Permit, err
		}
		if err := call.Sleep(ctx, 2*termsLife); err != nil {
			return Permit{}, err
		}
	}
}

// Take reserves a slot for up to so many readers, and at least one, that lasts
// no longer than a given time. It returns when the slot starts.
func (p *Pacer) Take(ctx context.Context, readers int, longest time.Duration) (Slot, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return Slot{}, ctx.Err()
	}
	for {
		if err := p.refresh(ctx); err != nil {
			return Slot{}, err
		}
		next := p.last
		slot := Slot{Permit: next.Permit, Readers: readers}
		if next.PerSecond == 0 || readers == 0 {
			return slot, nil
		}
		rate := float64(next.PerSecond)
		slot.Readers = min(readers, max(1, int(rate*longest.Seconds())))
		slot.From = schedule.Latest(next.Free, p.broker.Now())
		slot.To = slot.From.Add(time.Duration(float64(slot.Readers) / rate * float64(time.Second)))
		next.Free = slot.To
		sequence, err := Save(ctx, p.broker.State, p.key, next, p.sequence)
		if err != nil {
			p.readAt = time.Time{}
			if errors.Is(err, ErrConflict) {
				continue
			}
			return Slot{}, err
		}
		p.last, p.sequence, p.readAt = next, sequence, time.Now()
		if err := p.broker.SleepUntil(ctx, slot.From); err != nil {
			return Slot{}, err
		}
		err = p.refresh(ctx)
		slot.Permit = p.last.Permit
		return slot, err
	}
}

// refresh reads the terms if they are old, and returns ErrHeld unless they let the stage work.
func (p *Pacer) refresh(ctx context.Context) error {
	if time.Since(p.clockAt) >= clockLife {
		if _, err := p.broker.State.LastSequence(ctx); err != nil {
			return err
		}
		p.clockAt = time.Now()
	}
	if time.Since(p.readAt) >= termsLife {
		c, sequence, err := Load[control](ctx, p.broker.State, p.key)
		if err != nil {
			return err
		}
		p.last, p.sequence, p.readAt = c, sequence, time.Now()
	}
	if p.sequence == Absent || p.last.Held || p.last.Doubted || (p.last.Full && !p.empties) {
		return ErrHeld
	}
	return nil
}
