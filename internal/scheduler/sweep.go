package scheduler

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
)

// sweepLimit bounds the chunks mended in one step, so that a suspension is never kept waiting.
const sweepLimit = 2000

// sweeper remembers when work was last asked for, so as not to ask in every step.
type sweeper struct {
	shards        map[broker.Event]time.Time
	chunks, owing map[ledger.Key]suspect
}

// suspect is an overdue chunk that has not changed since a time.
type suspect struct {
	tally *ledger.Tally
	since time.Time
}

// dispatch publishes shard events until the ledger shows each shard done.
func (s *session) dispatch(ctx context.Context) error {
	asked := map[broker.Event]time.Time{}
	stage := s.stages[campaign.Shard]
	stage.overdue = 0
	var err error
	for _, date := range slices.Sorted(maps.Keys(s.view.Days)) {
		for k, cohort := range s.view.Days[date].Cohorts {
			if !cohort.Selecting() {
				continue
			}
			hurried := s.hurried(cohort.Cohort)
			for shard := range cohort.Shards {
				if cohort.Done[shard] {
					continue
				}
				event, due := broker.Selection{Date: date, Cohort: k, Shard: shard}.Event(), cohort.SelectAt(shard)
				if hurried {
					due = s.immediateStart()
				}
				if s.now.Sub(due) > slack {
					stage.overdue += 1 + status.ToSelect(cohort)/int64(cohort.Shards-len(cohort.Done))
				}
				at, known := s.sweeper.shards[event]
				if err == nil && (!known || s.lost(campaign.Shard, at)) {
					at, err = schedule.Latest(due, s.now), s.broker.Publish(ctx, campaign.Shard, event, due)
				}
				asked[event] = at
			}
		}
	}
	s.sweeper.shards = asked
	return err
}

// sweep ends the readers who may no longer be mailed, and asks again for work whose event was lost.
func (s *session) sweep(ctx context.Context) error {
	generate, send := s.stages[campaign.Generate], s.stages[campaign.Send]
	generate.overdue, send.overdue = 0, 0
	suspects := map[ledger.Key]suspect{}
	var mends []func() error
	for _, day := range s.view.Days {
		hurried := make([]bool, len(day.Cohorts))
		for k, cohort := range day.Cohorts {
			hurried[k] = s.hurried(cohort.Cohort)
		}
		for key, tally := range day.Open {
			next := tally.Next
			var late campaign.Role
			if tally.ToSend > 0 && s.now.Sub(next.SendAt) > slack {
				late, send.overdue = campaign.Send, send.overdue+int64(tally.ToSend)
			}
			if tally.ToGenerate > 0 && s.now.Sub(next.GenerateBy) > slack {
				late, generate.overdue = campaign.Generate, generate.overdue+int64(tally.ToGenerate)
			}
			switch {
			case s.lapsed(day, next):
				mends = append(mends, func() error { return s.lapse(ctx, key) })
			case hurried[tally.Cohort] && s.planned(day.Cohorts[tally.Cohort].Cohort, key, next):
				mends = append(mends, func() error { return s.hurry(ctx, key) })
			case late != "":
				var lost bool
				if suspects[key], lost = s.watch(late, s.sweeper.chunks[key], tally, len(mends)); lost {
					mends = append(mends, func() error { return s.requeue(ctx, key, tally) })
				}
			}
		}
	}
	s.sweeper.chunks = suspects
	return together(mends[:min(len(mends), sweepLimit)])
}

// watch follows a chunk that waits for a role, and reports whether to ask for it again now.
func (s *session) watch(role campaign.Role, seen suspect, tally *ledger.Tally, mends int) (suspect, bool) {
	lost := seen.tally == tally && mends < sweepLimit && s.lost(role, seen.since)
	if seen.tally != tally || lost {
		seen = suspect{tally: tally, since: s.now}
	}
	return seen, lost
}

// lapsed reports whether Entry.Lapse would change a chunk.
func (s *session) lapsed(day *ledger.Day, next *ledger.Next) bool {
	if !next.MarkDeadline.IsZero() { // While the mark lives, its sender applies Lapse.
		return s.now.After(next.MarkDeadline)
	}
	return !s.now.Before(next.Expires) || next.Opens.Before(s.terms.Since) || day.Cancelled
}

func (s *session) lapse(ctx context.Context, key ledger.Key) error {
	return s.amend(ctx, key, func(e *ledger.Entry) bool { return e.Expire(key.Date, s.terms, s.now) })
}

// amend edits a chunk, and queues what it then has left.
func (s *session) amend(ctx context.Context, key ledger.Key, edit func(*ledger.Entry) bool) error {
	chunk, err := s.ledger.Chunk(ctx, key)
	if err == nil {
		err = chunk.Update(ctx, edit)
	}
	if errors.Is(err, ledger.ErrGone) {
		return nil
	}
	if err != nil {
		return err
	}
	return chunk.Queue(ctx, campaign.Generate, campaign.Send, broker.WriteBack)
}

func (s *session) requeue(ctx context.Context, key ledger.Key, tally *ledger.Tally) error {
	s.opts.Log.Debug("asking again for an overdue chunk", "chunk", key.String(), "unfinished", tally.Unfinished())
	return s.amend(ctx, key, func(*ledger.Entry) bool { return false })
}

// takeOver continues from where the only other process stopped: its marks are
// dead and the events that it held will not be finished, so neither is waited for.
func (s *session) takeOver(ctx context.Context) error {
	for _, role := range campaign.Stages {
		if err := s.broker.Clear(ctx, role); err != nil {
			return err
		}
	}
	var mends []func() error
	for _, day := range s.view.Days {
		for key := range day.Open {
			mends = append(mends, func() error {
				return s.amend(ctx, key, func(e *ledger.Entry) bool { return e.LoseMark(s.now) })
			})
		}
	}
	if err := together(mends); err != nil {
		return err
	}
	s.opts.Alone = false
	return s.view.CatchUp(ctx)
}

// together runs a few of the tasks at a time, and starts none after one has failed.
func together(tasks []func() error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(8)
	for _, task := range tasks {
		if failed.Err() == nil {
			group.Go(task)
		}
	}
	return group.Wait()
}
