package send

import (
	"context"
	"errors"
	"slices"
	"time"

	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/source/recommender"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/replies"
)

// load reads on in the stored replies, newest first, until it has those of some readers. A part that is gone is simply left out.
func (d *delivery) load(ctx context.Context, waiting []int) error {
	missing := func(at int) bool { return d.replies[at].IsZero() }
	for _, sequence := range d.Digests {
		if slices.Contains(d.loaded, sequence) || !slices.ContainsFunc(waiting, missing) {
			continue
		}
		r, err := d.Broker.Digests.At(ctx, sequence)
		if errors.Is(err, broker.ErrNotFound) && call.Sleep(ctx, 250*time.Millisecond) == nil { // A replica may lag.
			r, err = d.Broker.Digests.At(ctx, sequence)
		}
		if err != nil && !errors.Is(err, broker.ErrNotFound) {
			return err
		}
		if d.loaded = append(d.loaded, sequence); err != nil || r.Key != d.Key.String() { // A stream that was lost uses its sequences again.
			continue
		}
		next := 0 // A part is in the chunk's order.
		err = replies.Unpack(r.Data, func(id string, reply recommender.Reply) {
			ahead := slices.Index(d.IDs[next:], id)
			if at := next + ahead; ahead >= 0 && missing(at) && d.Readers[at].State == outcome.Generated {
				d.replies[at] = reply
			}
			next += ahead + 1
		})
		if _, newer := errors.AsType[*errs.Stalling](err); newer { // The chunk waits for a worker that can read it.
			return err
		}
		if err != nil {
			d.Log.Warn("stored replies are unreadable, and will be generated again", "chunk", r.Key, "error", err)
		}
	}
	return nil
}

// unload frees the replies of the readers who no longer need them.
func (d *delivery) unload() {
	for at := range d.Readers {
		if state := d.Readers[at].State; state != outcome.Generated && state != outcome.Sending {
			d.replies[at] = recommender.Reply{}
		}
	}
}

func (s *sender) logBrokenItem(id string, err error) {
	s.Log.Warn("an item is left out of every digest", "item", errs.Scrub(id), "error", errs.Scrub(err.Error()))
}
