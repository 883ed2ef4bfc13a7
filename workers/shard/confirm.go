package shard

import (
	"context"
	"slices"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/store/permit"
	"daybreak.email/daybreak/internal/store/suppress"
)

// confirmWithin is far longer than write-back takes when it works.
const confirmWithin = time.Hour

// confirm hands readers who used the built-in page over to the team's database,
// once the audience query shows them as unsubscribed. Until then the
// suppression stands, so a statement that does nothing causes no mail. It
// returns how many are overdue, and with again has write-back repeated for all that are left.
func (s *selector) confirm(ctx context.Context, current permit.Permit, again bool) (overdue int, err error) {
	if s.Config.WriteBack().OnUnsubscribed == "" {
		return 0, nil
	}
	if err := s.Suppressed.Sync(ctx, current.Since, 0); err != nil {
		return 0, err
	}
	now := s.Broker.Now()
	when := audience.When{Now: now, Date: string(schedule.DateOf(now)), TargetAt: now}
	leavers := slices.DeleteFunc(s.Suppressed.Leavers(), func(r suppress.Record) bool { return r.Final.After(now) })
	for batch := range slices.Chunk(leavers, campaign.Batch) {
		ids := make([]string, len(batch))
		for i, record := range batch {
			ids[i] = record.Reader
		}
		var readers *audience.Readers
		err := s.Database.Call(ctx, func() (err error) {
			readers, _, err = s.ReadApart(ctx, when, ids) // A row that cannot be read confirms nothing.
			return err
		})
		for i := 0; i < len(batch) && err == nil; i++ {
			waited := now.Sub(batch[i].Final)
			switch skip := readers.Rows[i].Skip; {
			case showsAsLeft(skip, batch[i].Written):
				err = s.Suppressed.Confirm(ctx, batch[i])
				// A deleted reader's row may never be taken.
			case again && waited > time.Minute && skip != outcome.ReasonGone:
				if err = s.PublishLeaver(ctx, batch[i]); waited > confirmWithin {
					overdue++
				}
			}
		}
		if err != nil {
			return 0, err
		}
	}
	return overdue, nil
}

// showsAsLeft reports whether the audience query shows a reader as unsubscribed. It may leave such readers out
// instead of flagging them, so a missing row counts too, once the unsubscribe has been written back.
func showsAsLeft(skip outcome.Reason, written bool) bool {
	return skip == outcome.ReasonUnsubscribed || (skip == outcome.ReasonGone && written)
}
