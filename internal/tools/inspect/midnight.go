package inspect

import (
	"context"
	"time"

	"daybreak.email/daybreak/internal/compose"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/store/ledger"
)

// pastMidnight is a ledger.Stale that goes by each reader's own clock, as the sender will.
func (d *desk) pastMidnight(ctx context.Context, chunk *ledger.Chunk, now time.Time) (map[int]bool, error) {
	if chunk.FirstMidnight.IsZero() || now.Before(chunk.FirstMidnight) {
		return nil, nil
	}
	readers, err := d.db.Read(ctx, audience.When{Now: now, Date: string(chunk.Date), TargetAt: chunk.TargetAt}, chunk.IDs)
	if err != nil {
		return nil, err
	}
	past := map[int]bool{}
	for at, reader := range readers.Rows {
		past[at] = compose.PastMidnight(d.Config, &reader, chunk.Date, now)
	}
	return past, nil
}
