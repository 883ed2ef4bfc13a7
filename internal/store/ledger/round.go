package ledger

import (
	"context"
	"errors"
	"fmt"

	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/broker"
)

// Round marks a cohort as one pass over zones that have more readers than their share of a daily limit.
// Each round takes the next most recently active readers, and the last enters the rest as skipped.
type Round struct {
	// First is the number of the cohort that was these zones' first round.
	First int `json:"first"`
	schedule.Ration
}

// Cutoff returns where a round's readers end, which is nil if it takes everyone.
// The first answer of find is kept, so that the shards agree and the database sorts once.
func (l *Ledger) Cutoff(
	ctx context.Context, date schedule.Date, k int, find func() (*headcount.Cutoff, error),
) (*headcount.Cutoff, error) {
	key := fmt.Sprintf("%s.cutoff.%d", date, k)
	cutoff, sequence, err := broker.Load[*headcount.Cutoff](ctx, l.store, key)
	if err != nil || sequence != broker.Absent {
		return cutoff, err
	}
	if cutoff, err = find(); err != nil {
		return nil, err
	}
	if _, err = broker.Save(ctx, l.store, key, cutoff, broker.Absent); errors.Is(err, broker.ErrConflict) {
		return l.Cutoff(ctx, date, k, find)
	}
	return cutoff, err
}
