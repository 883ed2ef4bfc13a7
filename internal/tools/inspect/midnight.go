package inspect

import (
	"context"
	"time"

	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/model/zone"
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
		stored, _ := reader.Fields["time_zone"].(string)
		past[at] = schedule.DateOf(now.In(zone.Or(stored, d.spec.Audience.DefaultTimeZone))) > chunk.Date
	}
	return past, nil
}
