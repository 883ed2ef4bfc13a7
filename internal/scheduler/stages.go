package scheduler

import (
	"context"
	"slices"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/broker"
)

// slack is how far behind its planned time work may be before it is overdue.
const slack = 3 * time.Second

// stage is what the scheduler observes of one role.
type stage struct {
	queue broker.Queue
	// stored counts write-back's events, with those that a failing statement has put off.
	stored int64
	// busyAt is when an event was last seen waiting for a worker.
	busyAt time.Time
	// overdue counts the readers who are behind their planned time.
	overdue int64

	// A sample of the stage's rate began at sampledAt, when it had passed so many readers.
	sampledAt time.Time
	passed    int64
	// busy counts its steps that saw events waiting, less those that did not.
	busy int
	rate *float64
}

// readQueues runs before the ledger is read, so that work which is in neither was really lost.
func (s *session) readQueues(ctx context.Context) (err error) {
	feedback := slices.Contains(s.cfg.Roles(), campaign.Feedback)
	for role, stage := range s.stages {
		if !feedback && !slices.Contains(campaign.Stages, role) {
			stage.queue = broker.Queue{}
			continue
		}
		if stage.queue, err = s.broker.Queue(ctx, role); err != nil {
			return err
		}
		if role == broker.WriteBack {
			if stage.stored, err = s.broker.Stored(ctx, role); err != nil {
				return err
			}
		}
		if stage.queue.Waiting > 0 {
			stage.busyAt = s.broker.Now()
		}
	}
	return nil
}

// lost reports whether work that has been due and unchanged since a time needs a new event.
func (s *session) lost(role campaign.Role, since time.Time) bool {
	stage := s.stages[role]
	grace := slack
	if stage.queue.Held > 0 { // A worker may have it, and be slow.
		grace = max(30*time.Second, min(schedule.Tick(s.cfg.Spec.Schedule), 5*time.Minute))
	}
	if stage.stored > stage.queue.Waiting+stage.queue.Held { // It may be one of those.
		grace = max(grace, 2*broker.LongestPause)
	}
	return s.now.Sub(schedule.Latest(since, stage.busyAt)) > grace
}

// measure returns the rate of each stage that has been behind for a whole tick,
// and either had events waiting for most of it or did nothing. A stage that keeps
// up shows only the pace of the plan, not what it could do.
func (s *session) measure() map[campaign.Role]float64 {
	passed := map[campaign.Role]int64{}
	for _, day := range s.view.Days {
		for _, c := range day.Cohorts {
			passed[campaign.Shard] += int64(c.Counts.Selected) + int64(len(c.Done)) // An empty shard is progress too.
			passed[campaign.Generate] += int64(c.Counts.Selected - c.Counts.ToGenerate)
			passed[campaign.Send] += int64(c.Counts.Selected) - c.Counts.Unfinished()
		}
	}
	rates := map[campaign.Role]float64{}
	for role, stage := range s.stages {
		progress, elapsed := passed[role]-stage.passed, s.now.Sub(stage.sampledAt)
		if stage.queue.Waiting > 0 {
			stage.busy++
		} else {
			stage.busy--
		}
		switch {
		case stage.overdue == 0 || s.held() || progress < 0:
			stage.rate, stage.sampledAt = nil, time.Time{}
			continue
		case stage.sampledAt.IsZero():
			stage.sampledAt, stage.passed, stage.busy = s.now, passed[role], 0
		case elapsed >= max(schedule.Tick(s.cfg.Spec.Schedule), slack):
			stage.rate = nil
			if (stage.busy > 0 && stage.queue.Waiting > 0) || progress == 0 {
				stage.rate = new(float64(progress) / elapsed.Seconds())
			}
			stage.sampledAt, stage.passed, stage.busy = s.now, passed[role], 0
		case progress > 0 && stage.rate != nil && *stage.rate == 0:
			stage.rate = nil
		}
		if stage.rate != nil {
			rates[role] = *stage.rate
		}
	}
	return rates
}
