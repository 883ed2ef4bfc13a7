package broker

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"daybreak.email/daybreak/internal/model/campaign"
)

// A full broker refuses every write, even the marks of the sends that would
// free room. So a campaign keeps some room to itself, as ballast. Whoever finds
// the broker full holds the stages that fill it, and the scheduler then drops
// the ballast, until there is room for twice as much.
const (
	ballastParts, ballastPartSize = 4, 512 << 10
	// roomEvery is how often a full broker is tried again.
	roomEvery = 15 * time.Second
)

// ErrFull means that the server, or the account, has used up its storage.
var ErrFull = errors.New("NATS is out of storage: raise spec.nats.managed.storage or the limit of your own server " +
	"or account, or make room on the disk of --data")

// fillers are the stages that make the broker grow.
var fillers = []campaign.Role{campaign.Shard, campaign.Generate}

func isFull(err error) bool {
	const accountResourcesExceeded, insufficientResources = 10002, 10023
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == accountResourcesExceeded || api.ErrorCode == insufficientResources)
}

func (b *Broker) setFull(ctx context.Context, full bool) error {
	return b.flag(ctx, fillers, func(c *control) bool {
		was := c.Full
		c.Full = full
		return was != full
	})
}

// room is the scheduler's knowledge of the ballast.
type room struct {
	whole   bool
	triedAt time.Time
}

// KeepReserve loads or drops the ballast, and reports whether the broker is full. Only the scheduler calls it.
func (b *Broker) KeepReserve(ctx context.Context) (full bool, err error) {
	c, _, err := Load[control](ctx, b.State, controlKey(campaign.Generate))
	switch {
	case err != nil, b.room.whole && !c.Full:
		return false, err
	case c.Full && !b.room.whole && time.Since(b.room.triedAt) < roomEvery:
		return true, nil
	}
	ballast := b.store("ballast")
	if c.Full {
		err = ballast.Purge(ctx, ">")
		if b.room.whole { // It has only just filled up.
			b.room = room{whole: err != nil, triedAt: time.Now()}
			return true, err
		}
		err = errors.Join(err, ballast.load(ctx, "spare."))
	}
	if err == nil {
		err = ballast.load(ctx, "kept.")
	}
	if errors.Is(err, ErrFull) {
		b.room = room{triedAt: time.Now()}
		return true, ballast.Purge(ctx, ">")
	}
	if err == nil {
		err = ballast.Purge(ctx, "spare.*")
	}
	if err == nil {
		err = b.setFull(ctx, false)
	}
	b.room = room{whole: err == nil}
	return false, err
}

// load writes a ballast's worth, unless it is there.
func (s *Store) load(ctx context.Context, prefix string) error {
	if _, err := s.Get(ctx, prefix+"whole"); !errors.Is(err, ErrNotFound) {
		return err
	}
	for part := range ballastParts {
		if _, err := s.Put(ctx, Record{Key: prefix + strconv.Itoa(part), Data: make([]byte, ballastPartSize), Sequence: AnySequence}); err != nil {
			return err
		}
	}
	_, err := s.Put(ctx, Record{Key: prefix + "whole", Sequence: AnySequence})
	return err
}
