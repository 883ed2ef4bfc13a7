package scheduler

import (
	"context"
	"errors"
	"slices"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
)

// The dates that are considered, from today's in UTC. Looking back accounts
// for an outage; looking a week ahead finds a weekly campaign's next target.
const lookBack, lookAhead = 2, 8

// planner is the state of the census and planning steps.
type planner struct {
	censusAskedAt time.Time
	// editedAt is when the census was first seen to be of another query.
	editedAt time.Time
	// began is when this mode last took over from the other.
	began time.Time
	// watched is the time up to which all that was due has been planned.
	watched time.Time
	// unplanned caches the cohorts that the ledger lacks, for one basis.
	unplanned []*ledger.Cohort
	basis     basis
	// moved holds the cohorts that an edit of the schedule has moved into the past.
	moved     map[*ledger.Cohort]bool
	immediate immediate
}

type basis struct {
	cfg     *campaign.Config
	census  *ledger.Census
	today   schedule.Date
	cohorts int
}

// askForCensus keeps the census under half a lead window old, and in step with the configuration.
func (s *session) askForCensus(ctx context.Context) error {
	since := s.now.Add(-s.cfg.Spec.Schedule.LeadWindow.Duration * 2 / 5)
	if s.opts.SendNow {
		since = s.immediateStart()
	}
	if c := s.view.Census; c != nil && c.Config == s.hash && (!c.At.Before(since) || s.cfg.Spec.Suspend) {
		s.planner.censusAskedAt = time.Time{}
		return nil
	}
	if asked := s.planner.censusAskedAt; !asked.IsZero() && !s.lost(campaign.Shard, asked) {
		return nil
	}
	s.planner.censusAskedAt = s.now
	return s.broker.Publish(ctx, campaign.Shard, broker.CensusEvent(since), s.now)
}

// canPlan reports whether there is a census to plan from. After an edit of the
// query a new one is worth waiting a tick for, but no longer: readers that a
// broken query keeps from their mail must still be accounted for.
func (s *session) canPlan() bool {
	p, census := &s.planner, s.view.Census
	if census == nil || census.Query == s.cfg.Spec.Audience.Query {
		p.editedAt = time.Time{}
		return census != nil
	}
	if p.editedAt.IsZero() {
		p.editedAt = s.now
	}
	return s.now.Sub(p.editedAt) > max(schedule.Tick(s.cfg.Spec.Schedule), time.Minute)
}

// upcoming returns the cohorts that are still to be planned, in order of target.
func (s *session) upcoming() []*ledger.Cohort {
	p := &s.planner
	current := basis{cfg: s.cfg, census: s.view.Census, today: schedule.DateOf(s.now)}
	if current.census == nil || s.opts.SendNow {
		return nil
	}
	for _, day := range s.view.Days {
		current.cohorts += len(day.Cohorts)
	}
	watched := schedule.Latest(p.watched, s.view.Watched)
	if current != p.basis {
		p.basis = current
		s.regroup(watched)
	}
	// The ledger cannot say who was mailed before it began, or while the other
	// mode ran. And a cohort that expired while a scheduler watched was not
	// missed: it did not exist yet, or the campaign was suspended.
	began := schedule.Latest(s.identity.Began, p.began)
	p.unplanned = slices.DeleteFunc(p.unplanned, func(c *ledger.Cohort) bool {
		return c.Opens.Before(began) || (!c.Expires.After(watched) && !p.moved[c])
	})
	return p.unplanned
}

// regroup works out the unplanned cohorts anew.
func (s *session) regroup(watched time.Time) {
	type dated struct {
		schedule.Date
		headcount.Group
	}
	p, awaited := &s.planner, map[dated]bool{}
	for _, cohort := range p.unplanned {
		for _, group := range cohort.Groups {
			awaited[dated{cohort.Date, group.Group}] = true
		}
	}
	p.unplanned, p.moved = nil, map[*ledger.Cohort]bool{}
	// After an outage, go back to where it began, or as far as the ledger keeps dates.
	first := min(p.basis.today, schedule.DateOf(schedule.Latest(watched, s.identity.Began))).Add(-lookBack)
	first = max(first, p.basis.today.Add(-ledger.KeepDays))
	for date := first; date <= p.basis.today.Add(lookAhead); date = date.Add(1) {
		for _, cohort := range Rationed(&s.cfg.Spec, date, s.unplannedGroups(date, p.basis.census)) {
			p.unplanned = append(p.unplanned, cohort)
			p.moved[cohort] = !cohort.Expires.After(watched) &&
				slices.ContainsFunc(cohort.Groups, func(g headcount.Count) bool { return awaited[dated{date, g.Group}] })
		}
	}
	slices.SortStableFunc(p.unplanned, byTarget)
}

func (s *session) unplannedGroups(date schedule.Date, census *ledger.Census) []headcount.Count {
	if _, over := s.view.Summaries[date]; over {
		return nil
	}
	planned := map[headcount.Group]bool{}
	if day := s.view.Days[date]; day != nil {
		for _, cohort := range day.Cohorts {
			for _, group := range cohort.Groups {
				planned[group.Group] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(census.On(date)), func(c headcount.Count) bool { return planned[c.Group] })
}

func (s *session) plan(ctx context.Context) error {
	return errors.Join(s.planCohorts(ctx), s.planRounds(ctx))
}

// planCohorts enters in the ledger each cohort whose lead window opens within a tick.
// This one rule covers outages, edits, new zones and odd offsets.
func (s *session) planCohorts(ctx context.Context) error {
	if s.opts.SendNow {
		return s.planImmediate(ctx)
	}
	if !s.canPlan() {
		return nil
	}
	tick := schedule.Tick(s.cfg.Spec.Schedule)
	for !s.cfg.Spec.Suspend {
		upcoming := s.upcoming()
		if len(upcoming) == 0 || upcoming[0].Lead.After(s.now.Add(tick)) {
			break
		}
		cohort := *upcoming[0]
		cohort.Round = nil // That was an estimate, for the forecast.
		cohort.Generate = schedule.Level(s.recommenderFree(cohort.Target), Demands(upcoming))
		cohort.Select = s.selection(schedule.Latest(s.now, cohort.Lead), cohort.Generate)
		if entered, err := s.enter(ctx, &cohort); !entered {
			return err
		}
	}
	s.planner.watched = s.now
	if s.now.Sub(s.view.Watched) < max(tick, time.Minute) {
		return nil
	}
	return s.ledger.SetWatched(ctx, s.now)
}

// selection staggers shards over a tick, so that each is selected before its share is generated.
func (s *session) selection(from time.Time, generate schedule.Span) schedule.Span {
	length := min(schedule.Tick(s.cfg.Spec.Schedule), generate.To.Sub(from)/2)
	return schedule.Span{From: from, To: from.Add(max(0, length))}
}

// recommenderFree returns when the cohorts that are due no later than a target will have been generated.
func (s *session) recommenderFree(target time.Time) time.Time {
	free := s.now
	for _, day := range s.view.Days {
		for _, cohort := range day.Cohorts {
			if !cohort.Target.After(target) {
				free = schedule.Latest(free, cohort.Generate.To)
			}
		}
	}
	return free
}

// enter writes a cohort as its date's next, and reports whether the view now
// has a cohort in that place: this one, or another scheduler's.
func (s *session) enter(ctx context.Context, cohort *ledger.Cohort) (bool, error) {
	bounds, err := s.ledger.FreezeBounds(ctx, cohort.Date, s.view.Census.Bounds)
	if err != nil {
		return false, err
	}
	count := func() int {
		if day := s.view.Days[cohort.Date]; day != nil {
			return len(day.Cohorts)
		}
		return 0
	}
	k := count()
	if cohort.Round == nil {
		s.ration(cohort, k)
	}
	cohort.Shards, cohort.ChunkSize = len(bounds)+1, chunkSize(&s.cfg.Spec, cohort)
	switch err := s.ledger.Plan(ctx, k, cohort); {
	case err == nil:
		s.opts.Log.Info("planned a cohort", "date", cohort.Date, "cohort", k, "target", cohort.Target, "expected", cohort.Expected())
	case !errors.Is(err, broker.ErrConflict):
		return false, err
	}
	err = s.view.CatchUp(ctx)
	return err == nil && count() > k, err
}
