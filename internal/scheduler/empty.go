package scheduler

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/store/ledger"
)

// recheckEvery is how often a sample of an empty day's readers is asked about again.
const recheckEvery = 30 * time.Second

// mendEmpty sees to it that the readers whom a faulty recommender left without items are served once it is mended.
func (s *session) mendEmpty(ctx context.Context) error {
	days := status.Days(&status.Facts{Now: s.now, View: s.view, Upcoming: s.upcoming()})
	first, due := s.recheckedAt.IsZero(), s.now.Sub(s.recheckedAt) >= recheckEvery
	var errs []error
	for i := range days {
		day := s.view.Days[schedule.Date(days[i].Date)]
		if day == nil {
			continue
		}
		faulty := status.EmptyDay(&s.cfg.Spec, &days[i], days) != ""
		switch {
		case day.Doubted && !faulty, faulty && first && s.opts.SendNow:
			errs = append(errs, s.ledger.ReopenEmpty(ctx, day.Date), s.view.CatchUp(ctx))
		case faulty && !day.Doubted:
			errs = append(errs, s.ledger.DoubtEmpty(ctx, day.Date))
		case faulty && due && !s.held():
			errs = append(errs, s.recheck(ctx, day))
		}
	}
	err := errors.Join(errs...)
	if due && err == nil {
		s.recheckedAt = s.now
	}
	return err
}

// recheck hands the generate stage a chunk with readers who got nothing, which then asks about some of them.
func (s *session) recheck(ctx context.Context, day *ledger.Day) error {
	keys := day.Empty(s.now)
	if len(keys) == 0 || s.stages[campaign.Generate].queue.Waiting > 0 {
		return nil
	}
	key := keys[rand.IntN(len(keys))]
	if open := day.Open[key]; open != nil && open.ToGenerate > 0 { // It has an event already.
		return nil
	}
	return s.broker.Publish(ctx, campaign.Generate, key.Event(), s.now)
}
