package permit

import (
	"context"
	"errors"
	"strconv"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/store/broker"
)

const (
	reserveParts, reservePartSize = 4, 512 << 10
	// retryFullEvery is how often a full broker is tried again.
	retryFullEvery = 15 * time.Second
)

// fillers are the stages that make the broker grow.
var fillers = []campaign.Role{campaign.Shard, campaign.Generate}

func setFull(ctx context.Context, b *broker.Broker, full bool) error {
	return flag(ctx, b, fillers, func(c *control) bool {
		was := c.Full
		c.Full = full
		return was != full
	})
}

// HoldWhenFull makes any write through b that finds the broker full hold the stages that fill it.
func HoldWhenFull(b *broker.Broker) {
	b.OnFull(func(ctx context.Context) error { return setFull(ctx, b, true) })
}

// Reserve is the scheduler's knowledge of the storage reserve. Its zero value is ready.
//
// A full broker refuses every write, even the marks of the sends that would free storage. So a campaign keeps
// 2 MiB of filler. When the broker is full the scheduler drops that, until there is space for twice as much.
type Reserve struct {
	whole   bool
	triedAt time.Time
}

// Recheck makes the next Keep look whether the reserve is there, since its stream may have been lost.
func (r *Reserve) Recheck() { r.whole = false }

// Keep fills or drops the reserve, and reports whether the broker is full. Only the scheduler calls it.
func (r *Reserve) Keep(ctx context.Context, b *broker.Broker) (full bool, err error) {
	c, _, err := broker.Load[control](ctx, b.State, controlKey(campaign.Generate))
	switch {
	case err != nil, r.whole && !c.Full:
		return false, err
	case c.Full && !r.whole && time.Since(r.triedAt) < retryFullEvery:
		return true, nil
	}
	store := b.Reserve
	if c.Full {
		err = store.Purge(ctx, ">")
		if r.whole { // It has only just filled up.
			*r = Reserve{whole: err != nil, triedAt: time.Now()}
			return true, err
		}
		err = errors.Join(err, fill(ctx, store, "spare."))
	}
	if err == nil {
		err = fill(ctx, store, "kept.")
	}
	if errors.Is(err, broker.ErrFull) {
		*r = Reserve{triedAt: time.Now()}
		return true, store.Purge(ctx, ">")
	}
	if err == nil {
		err = store.Purge(ctx, "spare.*")
	}
	if err == nil {
		err = setFull(ctx, b, false)
	}
	*r = Reserve{whole: err == nil}
	return false, err
}

// fill writes a reserve's worth, unless it is there.
func fill(ctx context.Context, s *broker.Store, prefix string) error {
	if _, err := s.Get(ctx, prefix+"whole"); !errors.Is(err, broker.ErrNotFound) {
		return err
	}
	for part := range reserveParts {
		data := make([]byte, reservePartSize)
		filler := broker.Record{Key: prefix + strconv.Itoa(part), Data: data, Sequence: broker.AnySequence}
		if _, err := s.Put(ctx, filler); err != nil {
			return err
		}
	}
	_, err := s.Put(ctx, broker.Record{Key: prefix + "whole", Sequence: broker.AnySequence})
	return err
}
