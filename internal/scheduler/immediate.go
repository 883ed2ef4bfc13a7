package scheduler

import (
	"context"
	"slices"
	"sync"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/ledger"
)

// immediate is the state of a scheduler that was told to send now.
type immediate struct {
	start time.Time
	// left holds the cohorts that are still to be entered, once counted is true.
	left    []*ledger.Cohort
	counted bool
	// withheld is true if some were left out, since a lost ledger may have served them.
	withheld bool
	// hastened holds the chunks that have been made due. A time that they get later is a retry's.
	hastened sync.Map
}

func (s *session) immediateStart() time.Time {
	if s.planner.immediate.start.IsZero() {
		s.planner.immediate.start = s.now
	}
	return s.planner.immediate.start
}

// planImmediate plans every group once, from a fresh census. Readers that the
// date already holds are left out at the shard stage, as always.
func (s *session) planImmediate(ctx context.Context) error {
	state := &s.planner.immediate
	census := s.view.Census
	if census == nil || census.Config != s.hash || census.At.Before(s.immediateStart()) {
		return nil
	}
	if !state.counted {
		state.left, state.counted = immediateCohorts(&s.cfg.Spec, census, s.now), true
		state.withheld = slices.ContainsFunc(state.left, s.withheld)
		state.left = slices.DeleteFunc(state.left, s.withheld)
	}
	for len(state.left) > 0 {
		cohort := *state.left[0]
		if s.dropUnderWay(&cohort); len(cohort.Groups) > 0 {
			if _, err := s.enter(ctx, &cohort); err != nil {
				return err
			}
		}
		state.left = state.left[1:]
	}
	return nil
}

// hurried reports whether a cohort's work is due now, whatever its plan says:
// the scheduler was told to send now, and the cohort's date has come for all its readers.
func (s *session) hurried(cohort *ledger.Cohort) bool {
	return s.opts.SendNow && !slices.ContainsFunc(cohort.Groups, func(g headcount.Count) bool {
		return schedule.DateOf(s.immediateStart().In(zoneOf(&s.cfg.Spec, g.Group))) < cohort.Date
	})
}

// planned reports whether a chunk still waits for a time that the schedule gave it.
func (s *session) planned(cohort *ledger.Cohort, key ledger.Key, next *ledger.Next) bool {
	if cohort.Send.Length() == 0 || !schedule.Latest(next.SendAt, next.GenerateBy).After(s.now) {
		return false
	}
	_, hastened := s.planner.immediate.hastened.Load(key)
	return !hastened
}

// hurry makes such a chunk due now.
func (s *session) hurry(ctx context.Context, key ledger.Key) error {
	err := s.amend(ctx, key, func(e *ledger.Entry) bool {
		e.Generate, e.SendAt = schedule.Span{From: s.now, To: s.now}, s.now
		if e.Opens.After(s.now) {
			e.Opens = s.now
		}
		return true
	})
	if err == nil {
		s.planner.immediate.hastened.Store(key, true)
	}
	return err
}

// settled reports whether sending now is over.
func (s *session) settled() bool {
	if state := &s.planner.immediate; !state.counted || len(state.left) > 0 || s.stages[campaign.Send].queue.Held > 0 {
		return false
	}
	for _, day := range s.view.Days {
		all := true
		for _, cohort := range day.Cohorts {
			hurried := s.hurried(cohort.Cohort)
			if all = all && hurried; hurried && (cohort.Selecting() || cohort.Counts.Unfinished() > 0) {
				return false
			}
		}
		if all && !day.Finished() {
			return false
		}
	}
	return true
}
