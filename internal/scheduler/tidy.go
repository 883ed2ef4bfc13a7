package scheduler

import (
	"context"
	"errors"
	"reflect"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/internal/store/permit"
)

// trimEvery is far longer than a worker takes between storing replies and pointing the ledger at them.
const trimEvery = 15 * time.Second

// tidier is the state of the steps that keep the broker small.
type tidier struct {
	trimmedAt time.Time
	// stored is the last sequence of the replies at trimmedAt, and trimmed the sequence below which none is left.
	stored, trimmed uint64
	refoldedAt      map[schedule.Date]time.Time
}

func (s *session) tidy(ctx context.Context) error {
	if err := s.trimDigests(ctx); err != nil {
		return err
	}
	if err := s.summarise(ctx); err != nil {
		return err
	}
	return s.refold(ctx)
}

// trimDigests removes the stored replies that are older than any that a chunk still needs.
func (s *session) trimDigests(ctx context.Context) error {
	t, settled := &s.tidier, s.settled()
	every, spare := trimEvery, uint64(0)
	if s.opts.SendNow {
		// Trimming frees the broker's cache. The spare replies cover a worker that
		// is slower than that; one that is trimmed even so is only asked for again.
		every, spare = time.Second/2, 32
	}
	if s.now.Sub(t.trimmedAt) < every && !settled {
		return nil
	}
	last, err := s.broker.Digests.LastSequence(ctx)
	if err != nil {
		return err
	}
	below := max(min(t.stored, last), spare) - spare + 1
	if settled {
		below = last + 1
	}
	for _, day := range s.view.Days {
		for _, tally := range day.Open {
			if needed := tally.Next.Digest; needed > 0 {
				below = min(below, needed)
			}
		}
	}
	if below != t.trimmed {
		if err := s.broker.Digests.Trim(ctx, below); err != nil {
			return err
		}
	}
	t.trimmedAt, t.stored, t.trimmed = s.now, last, below
	return nil
}

// summarise closes the dates that are over everywhere, and forgets the oldest.
func (s *session) summarise(ctx context.Context) error {
	for date, day := range s.view.Days {
		if !s.now.After(date.Over()) || (len(day.Owing) > 0 && s.writesBack()) {
			continue
		}
		if summary := status.FoldDay(day, s.upcoming(), s.now); summary.Phase == v1alpha1.PhaseComplete {
			if err := errors.Join(permit.ForgetPositions(ctx, s.broker, date), s.ledger.Index(ctx, day)); err != nil {
				return err
			}
			if err := s.ledger.Summarise(ctx, summary); err != nil {
				return err
			}
		}
	}
	for date := range s.view.Summaries {
		if date < schedule.DateOf(s.now).Add(-ledger.KeepDays) {
			if err := s.view.Forget(ctx, date); err != nil {
				return err
			}
			delete(s.tidier.refoldedAt, date)
		}
	}
	return nil
}

// refold brings one summary up to date with the opens and bounces that came
// after it. That reads the whole date, so it is done at most once a tick.
func (s *session) refold(ctx context.Context) error {
	t := &s.tidier
	if t.refoldedAt == nil { // The first report after a start does not wait for this.
		t.refoldedAt = map[schedule.Date]time.Time{}
		return nil
	}
	for date := range s.view.Touched {
		shown := date >= schedule.DateOf(s.now).Add(-status.ShownDays) || len(s.view.Summaries) <= status.ShownDays
		if !shown || s.now.Sub(t.refoldedAt[date]) < schedule.Tick(s.cfg.Spec.Schedule) {
			continue
		}
		day, err := s.ledger.Day(ctx, date)
		if err != nil {
			return err
		}
		summary := status.FoldDay(day, nil, s.now)
		t.refoldedAt[date] = s.now
		if summary.Phase != v1alpha1.PhaseComplete { // The scan missed an entry.
			return nil
		}
		if !reflect.DeepEqual(summary, s.view.Summaries[date]) {
			if err := s.ledger.Summarise(ctx, summary); err != nil {
				return err
			}
		}
		delete(s.view.Touched, date)
		return nil
	}
	return nil
}
